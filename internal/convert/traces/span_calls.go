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

const (
	openInferenceKind = "openinference.span.kind"
	langSmithKind     = "langsmith.span.kind"
)

// These are the attribute names that the GenAI conventions, OpenInference and various frameworks use for each field.
var (
	kindKeys          = []string{openInferenceKind, langSmithKind, "traceloop.span.kind", "mlflow.spanType", "langfuse.observation.type"}
	toolNameKeys      = []string{"gen_ai.tool.name", "tool.name", "ai.toolCall.name", "mcp.tool.name", "traceloop.entity.name"}
	toolCallIDKeys    = []string{"gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id"}
	toolArgumentsKeys = []string{
		"gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "gen_ai.tool.input", "gcp.vertex.agent.tool_call_args", "tool_arguments",
		"ai.toolCall.args", "ai.toolCall.input", "input.value", "traceloop.entity.input", "mlflow.spanInputs", "langfuse.observation.input", "gen_ai.prompt",
	}
	toolResultKeys = []string{
		"gen_ai.tool.call.result", "gen_ai.tool.output", "gcp.vertex.agent.tool_response", "tool_response",
		"ai.toolCall.result", "ai.toolCall.output", "output.value", "traceloop.entity.output", "mlflow.spanOutputs", "langfuse.observation.output", "gen_ai.completion",
	}
	modelInputKeys  = []string{"gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages", "ai.prompt.messages"}
	modelOutputKeys = []string{"gen_ai.output.messages", "gen_ai.completion", "llm.output_messages", "ai.response.toolCalls"}
)

func (s span) kind() string {
	return strings.ToLower(strings.Trim(s.attributes.text(kindKeys...), `"`))
}

func (s span) isMCP() bool { return s.attributes.text("mcp.method.name") == "tools/call" }

// mcpRequest returns the MCP session and request id, which a client's span and its server's span share even when they
// are in separate traces.
func (s span) mcpRequest() string {
	if session, request := s.attributes.text("mcp.session.id"), s.attributes.text("jsonrpc.request.id"); session != "" && request != "" {
		return session + " " + request
	}
	return ""
}

// toolCall reads the span of a tool's run, and reports whether it is one. See spanArguments for exact.
func (s span) toolCall() (made call, exact, isTool bool) {
	a := s.attributes
	operation := a.text("gen_ai.operation.name")
	isTool = operation == "execute_tool" || s.kind() == "tool" || s.isMCP() || a.has("ai.toolCall.name") ||
		operation == "" && !a.has(openInferenceKind) && a.has("gen_ai.tool.name")
	name := cmp.Or(a.text(toolNameKeys...), strings.TrimPrefix(strings.TrimPrefix(s.name, "execute_tool "), "tools/call "))
	// Google's ADK adds a span that sums up parallel calls, which have their own.
	if !isTool || name == "" || name == "(merged tools)" {
		return call{}, false, false
	}
	arguments, content := a.first(toolArgumentsKeys...), a.first(toolResultKeys...)
	if arguments == nil {
		arguments = s.event("gen_ai.tool.message").first("content")
	}
	if content == nil {
		content = s.event("gen_ai.choice").first("message")
	}
	if text := unquoted(content); text.Kind() == '"' && text.IsValid() { // Some write a text as JSON, quotes and all.
		content = text
	}
	made = call{id: a.text(toolCallIDKeys...), name: name, at: s.start, result: result(content)}
	made.arguments, exact = spanArguments(arguments, a.has(langSmithKind))
	// LangChain's instrumentation records the ToolMessage around the result.
	if wrapped, _ := readLangChain(asFields(unquoted(content))); len(wrapped) == 1 && wrapped[0].kind == isAnswer && wrapped[0].id != "" {
		made.id, made.result, made.status = cmp.Or(made.id, wrapped[0].id), wrapped[0].result, wrapped[0].status
	}
	if s.failed {
		made.status = trace.Failure
	} else if s.ok || made.result != nil {
		made.status = cmp.Or(made.status, trace.Success)
	}
	return made, exact, true
}

// modelMessages returns the events in a model span's input and output. For a root span that is not a model's, the
// output is the final state of its graph.
func (s span) modelMessages() (input, output []event, isModel bool) {
	input, output = s.messages(s.messageKeys(modelInputKeys, "input.value")), s.messages(s.messageKeys(modelOutputKeys, "output.value"))
	isModel = s.kind() == "llm" || len(output) > 0
	if !isModel && s.mayHoldState {
		output = withoutRepeats(s.messages([]string{"input.value"}), s.messages([]string{"output.value"}))
	}
	return input, output, isModel
}

// messageKeys returns the attributes that may hold messages. Any span can have the general key, such as input.value,
// but it holds messages only in a model's span.
func (s span) messageKeys(keys []string, general string) []string {
	if s.kind() == "llm" {
		return append(slices.Clip(keys), general)
	}
	return keys
}

func (s span) messages(keys []string) []event {
	for _, key := range keys {
		raw := s.attributes[key]
		if raw == nil {
			raw, _ = json.Marshal(unflatten(s.attributes, key+"."), lenient) // This cannot fail, since all its parts are JSON.
		}
		if events, _ := readMessages(unquoted(raw), 0); slices.ContainsFunc(events, func(e event) bool { return e.kind != isPrompt }) {
			return events
		}
	}
	return nil
}

// unflatten rebuilds chat messages from attributes such as
// PREFIX.0.tool_calls.1.name or PREFIX.0.message.tool_calls.1.tool_call.function.name.
func unflatten(attributes fields, prefix string) []fields {
	var messages []fields
	for _, flat := range numbered(attributes, prefix) {
		message := fields{"role": jsonvalue.Quote("assistant"), "content": jsonvalue.Raw("null")}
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
