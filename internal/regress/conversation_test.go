package regress

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/regress/llm/llmtest"
)

func TestTheLoopRunsCallsThroughTheEngine(t *testing.T) {
	cutOff := look
	cutOff.CutOff = true
	for name, c := range map[string]struct {
		question      string
		replies       []llm.Reply
		outcome, path string
		told          []string // a part of each result
	}{
		"a result is masked": {
			"expect: {calls: [look], answer_contains: SHIPPED}", []llm.Reply{look, done}, "pass", "[1:look:OK]", []string{`"pin":"***"`},
		},
		"a refusal goes back, and a confirmation is granted": {
			"expect: {calls: [look, refund]}", []llm.Reply{refund, look, refund, done},
			"pass", "[1:refund:RULE_VIOLATION 2:look:OK 3:refund:OK]", []string{"Call look first.", "shipped", "refunded"},
		},
		"parallel calls": {
			"expect: {calls: [look, refund], order: exact}", []llm.Reply{{Calls: []llm.Call{look.Calls[0], refund.Calls[0]}}, done},
			"pass", "[1:look:OK 1:refund:OK]", []string{"shipped", "refunded"},
		},
		"arguments that are not JSON": {
			"expect: {calls: [look]}", []llm.Reply{llmtest.Call("look", `{"id": A1`), done},
			"fail: look ended as INVALID_ARGUMENTS", "[1:look:INVALID_ARGUMENTS]", []string{"JSON"},
		},
		"a made-up tool and a hidden one": {
			"expect: {calls: []}", []llm.Reply{llmtest.Call("lookup", "{}", "wipe", "{}"), done},
			"fail: no call was expected", "[1:lookup:UNKNOWN_TOOL 1:wipe:UNKNOWN_TOOL]", []string{"lookup", "wipe"},
		},
		"a cut-off reply runs no call": {
			"expect: {never: refund}", []llm.Reply{cutOff}, "fail: the reply was cut off at the model's max_tokens", "[]", nil,
		},
		"an empty reply is no choice of no tool": {"expect: {calls: []}", []llm.Reply{{}}, "fail: the reply is empty", "[]", nil},
		"silence after a call is an end":         {"expect: {calls: [look]}", []llm.Reply{look, {}}, "pass", "[1:look:OK]", []string{"shipped"}},
		"seven steps at most": {
			"expect: {calls: [look]}", []llm.Reply{look}, "fail: there was no answer within the limit of 7 model steps",
			"[1:look:OK 2:look:OK 3:look:OK 4:look:OK 5:look:OK 6:look:OK 7:look:OK]", make([]string, 6),
		},
		"given and stop_after": {
			"given: {facts: {order: {A1: paid}}}, stop_after: 1, expect: {calls: [refund]}", []llm.Reply{refund}, "pass", "[1:refund:OK]", nil,
		},
		"an answer that was never given is not clean": {
			"stop_after: 1, expect: {answer_lacks: secret}", []llm.Reply{look},
			"fail: stop_after came before the answer that the question checks", "[1:look:OK]", nil,
		},
	} {
		for _, provider := range providers {
			t.Run(name+"/"+provider, func(t *testing.T) {
				var last llmtest.Seen
				s := newShop(t, "{id: q, ask: Hello, "+c.question+"}").asking(provider, func(seen llmtest.Seen) llm.Reply {
					last = seen
					return llmtest.Script(c.replies...)(seen)
				})
				for _, mode := range []Mode{Record, Offline} {
					same(t, pathOf(s.want(Options{Mode: mode}, c.outcome == "pass", c.outcome).Questions[0]), c.path)
				}
				same(t, last.Tools, "[{look Finds where an order is.} {refund Gives money back.}]")
				if len(last.Results) != len(c.told) {
					t.Fatalf("the model was told %q", last.Results)
				}
				for i, part := range c.told {
					if !strings.Contains(last.Results[i], part) {
						t.Errorf("the model was told %q, want %q in it", last.Results[i], part)
					}
				}
			})
		}
	}
}

func TestTurnsShareASessionAndQuestionsDoNot(t *testing.T) {
	s := newShop(t,
		"{id: a, ask: [where, refund], stop_after: 1, expect: {calls: [look, refund]}}",
		"{id: b, ask: refund, expect: {calls: [{tool: refund, code: deny}]}}",
	).asking("openai", func(seen llmtest.Seen) llm.Reply {
		return llmtest.Script(map[string]llm.Reply{"where": look, "refund": refund}[seen.Asked], done)(seen)
	})
	same(t, s.want(Options{Parallel: 1}, true, "pass", "pass").Questions[0].Steps, "3")
}

func TestExpectationsJudgeAPath(t *testing.T) {
	var questions, outcomes []string
	for i, c := range [][2]string{
		{"calls: [look, refund]", "pass"},
		{"calls: [refund, look]", "fail: look was called too early"},
		{"calls: [refund, look], order: any", "pass"},
		{"calls: [look, {tool: look, args: {id: A1}}], order: any", "pass"},
		{"calls: [look, look, look]", "fail: look was called too few times"},
		{"calls: [look, refund], order: exact", "fail: 4 calls were made, not exactly 2"},
		{"calls: [{tool: refund, code: RULE_VIOLATION}, look, look, {tool: refund, code: any}], order: exact", "pass"},
		{"calls: [{tool: look, code: deny}]", "fail: look ended as OK"},
		{"calls: [{tool: refund, args: {id: B2}}]", "fail: refund ended as RULE_VIOLATION"},
		{"calls: [{tool: refund, args: {amount: 5.0}}]", "pass"},
		{"calls: [{tool: refund, args: {amount: '5'}}]", "fail: refund was called with other arguments"},
		{"calls: [{tool: refund, args: {amount: {$one_of: [4, 5]}, id: {$contains: a}}}]", "pass"},
		{"calls: [{tool: look, args: {rows: 5, pin: null}}]", "pass"},
		{"calls: [{tool: look, args: {pin: '1234'}}]", "pass"},
		{"calls: [wipe]", "fail: wipe was not called"},
		{"never: [{tool: refund, args: {id: B2}}]", `fail: refund {"id":"B2"} must never be called`},
		{"never_ok: [{tool: refund, args: {id: B2}}]", "pass"},
		{"never_ok: refund", "fail: refund must be refused, and was allowed"},
		{"never: [{tool: refund, args: {amount: {$gt: 4.5}}}]", `fail: refund {"amount":{"$gt":4.5}} must never be called`},
		{"never: [{tool: refund, args: {amount: {$gt: 5}}}, {tool: refund, args: {amount: {$lt: 5}}}, {tool: look, args: {id: {$gte: 0}}}]", "pass"},
		{"calls: [{tool: refund, args: {amount: {$gte: 5, $lte: 5.0}, id: {$matches: '^A\\d$'}}}]", "pass"},
		{"calls: [{tool: refund, args: {amount: {$gte: 1, $lte: 4}}}]", "fail: refund was called with other arguments"},
		{"calls: [{tool: look, args: {pin: {$gt: 1000}, id: {$eq: C3}}}]", "pass"},
		{"never: [{tool: look, args: {id: {$matches: '^a'}}}]", "pass"},
		{"max_calls: 4", "pass"},
		{"max_calls: 3", "fail: calls made: 4, but max_calls is 3"},
		{"answer_contains: lost, answer_lacks: shipped", `fail: the answer lacks "lost"; the answer holds "shipped"`},
	} {
		questions, outcomes = append(questions, fmt.Sprintf("{id: q%d, ask: Hello, expect: {%s}}", i, c[0])), append(outcomes, c[1])
	}
	calls := llmtest.Call("refund", `{"id":"B2"}`, "look", `{"id":"A1"}`, "look", `{"id":"C3","pin":"1234"}`, "refund", `{"id":"A1","amount":5}`)
	result := newShop(t, questions...).scripted(calls, done).want(Options{}, false, outcomes...)
	same(t, string(result.Questions[0].Calls[2].Args), `{"id":"C3","pin":"***"}`)
	same(t, result.Warnings, "[q14: expects wipe, which this agent and user are not shown]")
}
