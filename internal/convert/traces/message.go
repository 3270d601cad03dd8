package traces

import (
	"cmp"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

var (
	timeKeys = []string{"timestamp", "created_at", "created"}
	// exchangeKeys hold messages, or objects that do, in the order in which they were said.
	exchangeKeys = slices.Concat(historyKeys, []string{"values", "request", "body", "input", "inputs", "response", "output", "outputs", "choices"})
)

// event is a call that a message makes, or an answer that it gives to one.
type event struct {
	call
	isAnswer bool
}

func asked(id, name string, arguments jsonvalue.Raw) event {
	return event{call: call{id: id, name: name, arguments: parameters(arguments)}}
}

func answered(id, name string, content jsonvalue.Raw, failed bool) event {
	status := trace.Success
	if failed {
		status = trace.Failure
	}
	return event{call: call{id: id, name: name, status: status, result: result(content)}, isAnswer: true}
}

// readMessage reads one message of any format, and reports whether it is one.
// Formats are told apart message by message, since frameworks mix them.
func readMessage(object fields) ([]event, bool) {
	message := object
	if inner := object.object("message"); inner != nil && !object.has("role") {
		message = inner // A chat completion's choice, or a line of a log.
	}
	for _, read := range []func(fields) ([]event, bool){readLangChain, readResponsesItem, readGenAIMessage, readChatMessage} {
		if events, ok := read(message); ok {
			return dated(events, object), true
		}
	}
	return nil, false
}

// readExchange reads a request, a response or a log entry that holds both, and
// reports whether it found any message.
func readExchange(object fields, depth int) (events []event, found bool) {
	const deepest = 3
	parallel := batch{}
	take := func(part fields, isItem bool) {
		more, ok := readMessage(part)
		parallel.rank(part, more)
		if !ok && !isItem && depth < deepest {
			more, ok = readExchange(part, depth+1)
		}
		events, found = append(events, more...), found || ok
	}
	for _, key := range exchangeKeys {
		start := len(events)
		clear(parallel)
		for _, item := range object.objects(key) {
			take(item, true)
		}
		if part := object.object(key); part != nil {
			take(part, false)
		}
		events = append(events[:start], withoutRepeats(events[:start], events[start:])...)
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
		if again := output[i]; e.id == "" || e.id != again.id || e.isAnswer != again.isAnswer || string(e.arguments) != string(again.arguments) {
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
