package traces

import (
	"cmp"
	"slices"
)

// Logs repeat calls: a resumed session copies its past, a message is written again when it changes, and each request
// holds the whole history. Equal ids do not prove that two calls are the same, because models reuse ids. So each kind
// of repetition has its own fingerprint, which only true copies share.

// heldCall is a call in a conversation.
type heldCall struct {
	call
	conversation *conversation
	history      digest // a digest of what the user had said before the call; zero if nothing
	written      bool
	moved        bool // to another conversation
}

// repeatKey is equal only for a call and its copies.
type repeatKey struct {
	call        digest
	occurrence  int
	fingerprint string
}

// messageFingerprint returns a text that only a message and its copies share, or "". A uuid identifies a message
// across sessions and files. An id or a time does so only within its conversation.
func messageFingerprint(message fields, c *conversation) string {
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

// joinRequest merges the calls of one request with those of earlier requests, since each request repeats the history.
// New calls are added to the conversation that holds the earlier ones, which stays open for later requests.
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
			im.requests.adopt(into, made)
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
			first.setAnswer(made.call)
		}
		if first.conversation != into { // The first copy came in a response, which does not show its conversation.
			made.at, made.status, made.result = cmp.Or(first.at, made.at), first.status, first.result
			first.moved, im.requested[key][at] = true, made
			im.requests.adopt(into, made)
		}
	}
	return im.requests.flushIfLarge()
}

// repeats reports whether a call is a copy of first, which has the same id and arguments. The prompts before them
// must be equal. If those are not known, the id must be long enough to be random.
func (made *heldCall) repeats(first *heldCall) bool {
	const shortestRandomID = 12
	if made.history == (digest{}) || first.history == (digest{}) {
		return len(made.id) >= shortestRandomID
	}
	return made.history == first.history
}
