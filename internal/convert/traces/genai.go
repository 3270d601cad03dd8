package traces

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

const openInferenceKind = "openinference.span.kind"

// Where the GenAI conventions, OpenInference, and the frameworks that came
// before either, put the parts of a tool's span.
var (
	toolNameKeys      = []string{"gen_ai.tool.name", "tool.name", "traceloop.entity.name"}
	toolCallIDKeys    = []string{"gen_ai.tool.call.id", "tool_call.id", "tool.id"}
	toolArgumentsKeys = []string{"gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "gen_ai.tool.input", "gcp.vertex.agent.tool_call_args", "tool_arguments", "input.value"}
	toolResultKeys    = []string{"gen_ai.tool.call.result", "gen_ai.tool.output", "gcp.vertex.agent.tool_response", "tool_response", "output.value"}
)

// toolCall reads the span of a tool's run, and reports whether it is one.
func (s span) toolCall() (call, bool) {
	a := s.attributes
	operation := a.text("gen_ai.operation.name")
	isTool := operation == "execute_tool" || strings.EqualFold(a.text(openInferenceKind), "tool") ||
		operation == "" && !a.has(openInferenceKind) && a.has("gen_ai.tool.name")
	name := cmp.Or(a.text(toolNameKeys...), strings.TrimPrefix(s.name, "execute_tool "))
	// Google's ADK adds a span that sums up parallel calls, which have their own.
	if !isTool || name == "" || name == "(merged tools)" {
		return call{}, false
	}
	arguments, content := a.first(toolArgumentsKeys...), a.first(toolResultKeys...)
	if arguments == nil {
		arguments = s.event("gen_ai.tool.message").first("content")
	}
	if content == nil {
		content = s.event("gen_ai.choice").first("message")
	}
	made := call{id: a.text(toolCallIDKeys...), name: name, at: s.start, arguments: parameters(arguments), result: result(content)}
	if made.arguments.Kind() == '"' {
		if fromPython := parameters(pythonLiteral(asText(made.arguments))); fromPython.Kind() == '{' {
			made.arguments = fromPython
		}
	}
	// LangChain's instrumentation records the ToolMessage around the result.
	if wrapped, _ := readLangChain(asFields(unquoted(content))); len(wrapped) == 1 && wrapped[0].isAnswer && wrapped[0].id != "" {
		made.id, made.result, made.status = cmp.Or(made.id, wrapped[0].id), wrapped[0].result, wrapped[0].status
	}
	if s.failed {
		made.status = trace.Failure
	} else if s.ok || made.result != nil {
		made.status = cmp.Or(made.status, trace.Success)
	}
	return made, true
}

// modelMessages returns what a model's span was sent, and what it answered.
func (s span) modelMessages() (input, output []event) {
	return s.messages("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages"),
		s.messages("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages")
}

func (s span) messages(names ...string) []event {
	for _, name := range names {
		list := asObjects(unquoted(s.attributes[name]))
		if list == nil {
			list = unflatten(s.attributes, name+".")
		}
		var events []event
		parallel := batch{}
		for _, message := range list {
			more, _ := readMessage(message)
			parallel.rank(message, more)
			events = append(events, more...)
		}
		if len(events) > 0 {
			return events
		}
	}
	return nil
}

// readGenAIMessage reads a message of the GenAI conventions.
func readGenAIMessage(message fields) (events []event, ok bool) {
	for _, part := range message.objects("parts") {
		switch part.text("type") {
		case "":
			continue
		case "tool_call":
			events = append(events, asked(part.text("id"), part.text("name"), part.first("arguments")))
		case "tool_call_response":
			events = append(events, answered(part.text("id"), part.text("name"), part.first("response", "result"), false))
		}
		ok = true
	}
	return events, ok && message.has("role")
}

// unflatten rebuilds chat messages from attributes such as
// PREFIX.0.tool_calls.1.name or PREFIX.0.message.tool_calls.1.tool_call.function.name.
func unflatten(attributes fields, prefix string) []fields {
	var messages []fields
	for _, flat := range numbered(attributes, prefix) {
		message := fields{"role": jsonvalue.Quote("assistant"), "content": nil}
		for name, value := range flat {
			message[strings.TrimPrefix(name, "message.")] = value
		}
		var calls []fields
		for _, flatCall := range numbered(message, "tool_calls.") {
			entry := fields{}
			for name, value := range flatCall {
				entry[name[strings.LastIndexByte(name, '.')+1:]] = value
			}
			calls = append(calls, entry)
		}
		if list, err := json.Marshal(calls, lenient); err == nil && len(calls) > 0 {
			message["tool_calls"] = list
		}
		messages = append(messages, message)
	}
	return messages
}

// numbered groups the members named PREFIX.N.REST by N.
func numbered(flat fields, prefix string) []fields {
	groups := map[int]fields{}
	for name, value := range flat {
		name, ok := strings.CutPrefix(name, prefix)
		if !ok {
			continue
		}
		index, rest, _ := strings.Cut(name, ".")
		if n, err := strconv.Atoi(index); err == nil {
			if groups[n] == nil {
				groups[n] = fields{}
			}
			groups[n][rest] = value
		}
	}
	var ordered []fields
	for _, n := range slices.Sorted(maps.Keys(groups)) {
		ordered = append(ordered, groups[n])
	}
	return ordered
}
