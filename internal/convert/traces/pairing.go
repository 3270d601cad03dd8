package traces

import (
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
		if e.isAnswer {
			clear(b)
		} else if e.id != "" {
			events[i].rank = b[e.id]
			b[e.id]++
		}
	}
}

// unanswered holds a stack of calls for each id. The top is the next to be
// answered: the first call of the latest batch.
type unanswered map[string][]*call

func (u unanswered) push(made *call) {
	if stack := u[made.id]; made.id != "" {
		u[made.id] = slices.Insert(stack, max(len(stack)-made.rank, 0), made)
	}
}

// pop returns the call that a result with this id answers, or nil.
func (u unanswered) pop(id string) *call {
	stack := u[id]
	if len(stack) == 0 {
		return nil
	}
	made := stack[len(stack)-1]
	u.drop(made)
	return made
}

func (u unanswered) drop(made *call) {
	stack := u[made.id]
	for i, other := range slices.Backward(stack) {
		if other == made {
			u[made.id] = slices.Delete(stack, i, i+1)
			break
		}
	}
	if len(u[made.id]) == 0 {
		delete(u, made.id)
	}
}
