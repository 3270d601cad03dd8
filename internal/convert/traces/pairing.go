package traces

import (
	"cmp"
	"slices"
	"strings"
)

// batch counts, by id, the calls that a model made at once.
type batch map[string]int

// rank numbers the calls of a message that share an id. OpenAI's Responses give
// each call an item of its own, so there a run of items is one batch.
func (b batch) rank(message fields, events []event) {
	if kind := message.text("type"); kind != "reasoning" && !strings.HasSuffix(kind, "_call") {
		clear(b)
		defer clear(b)
	}
	for i, e := range events {
		if e.kind != isCall {
			clear(b)
		} else {
			events[i].rank = b[cmp.Or(e.id, e.name)]
			b[cmp.Or(e.id, e.name)]++
		}
	}
}

// unanswered holds a stack of calls for each id. The top is the next to be
// answered: the first call of the latest batch.
type unanswered map[string][]*heldCall

func (u unanswered) push(id string, made *heldCall) {
	if stack := u[id]; id != "" {
		u[id] = slices.Insert(stack, max(len(stack)-made.rank, 0), made)
	}
}

// pop returns the call that a result with this id answers, or nil.
func (u unanswered) pop(id string) *heldCall {
	stack := u[id]
	if len(stack) == 0 {
		return nil
	}
	made := stack[len(stack)-1]
	u.drop(id, made)
	return made
}

func (u unanswered) drop(id string, made *heldCall) {
	stack := u[id]
	for i, other := range slices.Backward(stack) {
		if other == made {
			u[id] = slices.Delete(stack, i, i+1)
			break
		}
	}
	if len(u[id]) == 0 {
		delete(u, id)
	}
}
