package traces

import (
	"cmp"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

func byTime(a, b *spanCall) int { return a.at.Compare(b.at) }

// calls returns each of the trace's calls once. A tool's span is more reliable than the model's request for the call,
// so the request only fills in what the span lacks, or is used when there is no span.
func (t *spanTrace) calls() []*spanCall {
	slices.SortStableFunc(t.requested, byTime)
	unpaired := slices.Clone(t.ran)
	// Spans are paired with requests by these keys, from the most reliable to the least.
	for _, key := range []func(*spanCall) any{
		func(c *spanCall) any { return orNil(c.id, [2]any{c.id, c.values}) },
		func(c *spanCall) any { return orNil(c.id, c.id) },
		func(c *spanCall) any { return [2]any{c.name, c.values} },
		func(c *spanCall) any { return c.name },
	} {
		open := map[any][]*spanCall{}
		for _, request := range t.requested {
			if k := key(request); k != nil && request.mergedInto == nil {
				open[k] = append(open[k], request)
			}
		}
		unpaired = slices.DeleteFunc(unpaired, func(ran *spanCall) bool {
			requests := open[key(ran)]
			if len(requests) > 0 {
				open[key(ran)] = requests[1:]
				ran.pair(requests[0])
			}
			return len(requests) > 0
		})
	}
	calls := slices.Concat(t.ran, slices.DeleteFunc(t.requested, func(request *spanCall) bool { return request.mergedInto != nil }))
	for _, c := range calls {
		answer := cmp.Or(t.answers[answerKey{digest: c.digest, rank: c.rank}], t.answers[answerKey{id: c.id, rank: c.rank}])
		if c.status != trace.Failure || c.result == (extent{}) {
			c.status, c.result = cmp.Or(c.status, answer.status), cmp.Or(c.result, answer.result)
		}
	}
	return calls
}

func orNil(id string, key any) any {
	if id == "" {
		return nil
	}
	return key
}

// pair joins a tool's span with the model's request for it. If the span has exact arguments that differ, and no id in
// common with the request, it copies nothing, since the request may be for another call.
func (c *spanCall) pair(request *spanCall) {
	request.mergedInto = c
	if !c.exact {
		c.arguments = cmp.Or(request.arguments, c.arguments)
	}
	if !c.exact || c.values == request.values || c.id != "" && c.id == request.id {
		c.id, c.digest, c.rank = request.id, request.digest, request.rank
	}
}

// holdAnswers keeps the tool results in a model's input. Ids are reused, so a result is kept under the digest of its
// call if the input has that call too, and under the id only if it does not.
func (set *spanSet) holdAnswers(t *spanTrace, input []event) {
	waiting, alone := unanswered{}, map[string]int{}
	for _, e := range input {
		if e.kind == isCall {
			waiting.push(cmp.Or(e.id, e.name), &heldCall{call: e.call})
		}
		if e.kind != isAnswer {
			continue
		}
		var keys []answerKey
		if made := waiting.pop(cmp.Or(e.id, e.name)); made != nil {
			// A tool's span has no rank unless the model's request is in the trace too.
			keys = []answerKey{{digest: made.digest(), rank: made.rank}, {digest: made.digest()}}
		} else if e.id != "" {
			keys = []answerKey{{id: e.id, rank: alone[e.id]}}
			alone[e.id]++
		}
		for _, key := range keys {
			if _, held := t.answers[key]; !held {
				t.answers[key] = spooledAnswer{status: e.status, result: set.spool.put(e.result)}
			}
		}
	}
}
