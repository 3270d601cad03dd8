package traces

import (
	"cmp"
	"slices"
)

// Logs repeat themselves: a resumed session copies its past, a message is written
// again when it changes, and each request holds the whole history. An id alone does
// not show that two calls are one, as models reuse ids; so each way has its own sign.

// heldCall is a call in a conversation.
type heldCall struct {
	call
	conversation *conversation
	history      digest // of what the user had said; zero if nothing
	written      bool
	moved        bool // to another conversation
}

// repeatKey is a call, and a sign that only its own copies share.
type repeatKey struct {
	call       digest
	occurrence int
	sign       string
}

// messageSign returns what a message shares with its copies alone, or "". A uuid
// holds across sessions and files, and an id or a time within its conversation.
func messageSign(message fields, c *conversation) string {
	if uuid := message.text("uuid"); uuid != "" {
		return uuid + " " + message.text(timeKeys...)
	}
	if own := message.text(timeKeys...) + message.text("id"); own != "" {
		return c.scope() + " " + own
	}
	return ""
}

// isRequest reports whether an object is a request to a model, its response, or a graph's state.
func isRequest(object fields) bool {
	return object.has("model", "modelId", "contents", "stop_reason") || object.has(exchangeKeys[len(historyKeys):]...)
}

// joinRequest takes the calls of a request out of its conversation. Those that
// are new go to the conversation that had the others, which stays open for more.
func (im *Importer) joinRequest(c *conversation) error {
	into, occurrences := c, map[digest]int{}
	queue := c.queue
	c.queue = nil
	for i, made := range queue {
		key := repeatKey{call: made.digest()}
		key.occurrence = occurrences[key.call]
		occurrences[key.call]++
		at := slices.IndexFunc(im.requested[key], made.repeats)
		if at < 0 {
			im.requested[key] = append(im.requested[key], made)
			im.requests.hold(into, made)
			continue
		}
		first := im.requested[key][at]
		if first.history = cmp.Or(first.history, made.history); i == 0 {
			into = first.conversation
		}
		if first.written {
			continue
		}
		if first.status == "" {
			im.requests.held += len(made.result)
			first.take(made.call)
		}
		if first.conversation != into { // It came in a response, with no history to place it.
			made.at, made.status, made.result = cmp.Or(first.at, made.at), first.status, first.result
			first.moved, im.requested[key][at] = true, made
			im.requests.hold(into, made)
		}
	}
	return im.requests.relieve()
}

// repeats reports whether a call is a copy of one that has its id and arguments.
func (made *heldCall) repeats(first *heldCall) bool {
	const shortestRandomID = 12
	if made.history == (digest{}) || first.history == (digest{}) {
		return len(made.id) >= shortestRandomID
	}
	return made.history == first.history
}
