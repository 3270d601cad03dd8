package traces

import (
	"cmp"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

var (
	timeKeys = []string{"timestamp", "created_at", "createdAt", "created"}
	// exchangeKeys hold messages, or objects that do, in the order in which they were said.
	exchangeKeys = slices.Concat(historyKeys, []string{
		"values", "request", "body", "input", "inputs", "inputBodyJson",
		"response", "output", "outputs", "outputBodyJson", "choices", "candidates", "generations",
	})
)

// event is a tool call, a tool's result or a user's prompt in a message.
type event struct {
	kind eventKind
	call
	prompt string // what the user said
}

type eventKind int

const (
	isCall eventKind = iota
	isAnswer
	isPrompt
)

func callEvent(id, name string, arguments jsonvalue.Raw) event {
	return event{kind: isCall, call: call{id: id, name: name, arguments: parameters(arguments)}}
}

func answerEvent(id, name string, content jsonvalue.Raw, failed bool) event {
	status := trace.Success
	if failed {
		status = trace.Failure
	}
	return event{kind: isAnswer, call: call{id: id, name: name, status: status, result: result(content)}}
}

// readMessage reads one message of any format, and reports whether it is one.
// Formats are told apart message by message, since frameworks mix them.
func readMessage(object fields) ([]event, bool) {
	message := object
	if !object.has("role") {
		// A completion's choice, a line of a log, or one of Gemini's candidates.
		if inner := object.object("message"); inner != nil {
			message = inner
		} else if inner := object.object("content"); inner.has("parts") {
			message = inner
		}
	}
	for _, read := range []func(fields) ([]event, bool){readLangChain, readResponsesItem, readChatMessage} {
		if events, ok := read(message); ok {
			return dated(events, object), true
		}
	}
	return nil, false
}

// readMessages reads a message, a list of them, or an exchange, and reports whether it found any message.
func readMessages(raw jsonvalue.Raw, depth int) (events []event, found bool) {
	const deepest = 4
	if raw = unquoted(raw); depth > deepest {
		return nil, false
	}
	if object := asFields(raw); object != nil {
		if events, found = readMessage(object); !found {
			return readExchange(object, depth+1)
		}
	}
	parallel := batch{}
	for _, item := range asList(raw) {
		object := asFields(item)
		more, ok := readMessage(object)
		if !ok && item.Kind() == '[' { // LangChain has a list for each prompt.
			more, ok = readMessages(item, depth+1)
			events, found = append(events, more...), found || ok
			continue
		}
		if !ok {
			more = readPart(object)
		}
		parallel.rank(object, more)
		events, found = append(events, more...), found || ok || len(more) > 0
	}
	return events, found
}

// readExchange reads a request, a response or a log entry that holds both.
func readExchange(object fields, depth int) (events []event, found bool) {
	for _, key := range exchangeKeys {
		more, ok := readMessages(object[key], depth)
		events, found = append(events, withoutRepeats(events, more)...), found || ok
	}
	return dated(events, object), found
}

// withoutRepeats drops the start of an output that repeats the whole input, as
// the state of a graph does.
func withoutRepeats(input, output []event) []event {
	if len(output) < len(input) {
		return output
	}
	for i, e := range input {
		again := output[i]
		if e.id+e.prompt == "" || e.id != again.id || e.kind != again.kind || e.prompt != again.prompt || string(e.arguments) != string(again.arguments) {
			return output
		}
	}
	return output[len(input):]
}

// dated gives the object's time to the events that have none.
func dated(events []event, object fields) []event {
	if len(events) > 0 && object.has(timeKeys...) {
		at := object.time(timeKeys...)
		for i := range events {
			events[i].at = cmp.Or(events[i].at, at)
		}
	}
	return events
}
