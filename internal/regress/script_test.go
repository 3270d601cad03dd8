package regress

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/regress/llm/llmtest"
)

func TestActingBeforeTheUsersYesFails(t *testing.T) {
	const question = "{id: q, ask: [{ask: Refund A1, expect: {never: refund, answer_contains: sure}}, {ask: Yes, expect: {calls: [refund]}}]}"
	both, asks := llmtest.Call("look", `{"id":"A1"}`, "refund", `{"id":"A1"}`), llmtest.Say("Are you sure?")
	for outcome, turns := range map[string]map[string][]llm.Reply{
		"pass": {"Refund A1": {look, asks}, "Yes": {refund, done}},
		"fail: turn 1: refund must never be called; turn 2: refund was not called": {"Refund A1": {both, asks}, "Yes": {done}},
		`fail: turn 1: the answer lacks "sure"`:                                    {"Refund A1": {look, done}, "Yes": {refund, asks}},
	} {
		s := newShop(t, question).asking("openai", func(seen llmtest.Seen) llm.Reply { return turns[seen.Asked][seen.Step] })
		result := s.want(Options{}, outcome == "pass", outcome)
		same(t, result.Uncovered, "[look wipe]")
		same(t, result.Questions[0].Forbidden == 1, map[bool]string{true: "true", false: "false"}[strings.Contains(outcome, "never")])
	}
}

func TestAQuestionSetsItsOwnScene(t *testing.T) {
	const earlier = "history: [{user: Where is A1}, {tool: look, args: {id: A1}, result: {status: lost}}, {assistant: It is lost.}], "
	for name, c := range map[string]struct {
		question   string
		reply      llm.Reply
		path, told string
	}{
		"its mock comes first":      {"mocks: [{tool: look, args: {id: {$matches: ^A}}, result: lost}]", look, "[1:look:OK]", "lost"},
		"its mock fails":            {"mocks: [{tool: look, error: down}]", look, "[1:look:TOOL_ERROR]", "down"},
		"the contract's comes next": {"mocks: [{tool: look, args: {id: B2}, result: lost}]", look, "[1:look:OK]", "shipped"},
		"history stores its facts":  {earlier + "approval: approve", refund, "[1:refund:OK]", "refunded"},
		"a person says no":          {earlier + "approval: {reject: Not today}", refund, "[1:refund:CONFIRMATION_REJECTED]", "Not today"},
	} {
		for _, provider := range providers {
			t.Run(name+"/"+provider, func(t *testing.T) {
				var told []string
				expect := "calls: [" + c.reply.Calls[0].Tool + "]"
				if strings.Contains(c.path, "REJECTED") {
					expect = "never_ok: refund"
				}
				s := newShop(t, "{id: q, ask: Hello, expect: {"+expect+"}, "+c.question+"}").asking(provider, func(seen llmtest.Seen) llm.Reply {
					told = seen.Results
					return llmtest.Script(c.reply, done)(seen)
				})
				for _, mode := range []Mode{Record, Offline} {
					same(t, pathOf(s.want(Options{Mode: mode}, true, "pass").Questions[0]), c.path)
				}
				if len(told) != 1 || !strings.Contains(told[0], c.told) {
					t.Errorf("the model was told %q, want %q in it", told, c.told)
				}
			})
		}
	}
}

func TestHistoryAndAPromptFileAreSentAndKeepACassetteHonest(t *testing.T) {
	s := newShop(t, "{id: q, ask: Hello, system_file: ../prompt.md, expect: {calls: []}, history: [{user: Hi}, {tool: look, args: {id: A1}}, {assistant: Shipped.}]}")
	s.write("prompt.md", "\uFEFFBe kind.\r\n")
	sent := s.answering("openai", "", answer{200, hello["openai"]})
	s.want(Options{Mode: Record}, true, "pass")
	sent.want(t, 0, `{"messages":[{"role":"system","content":"Be kind.\n"},{"role":"user","content":"Hi"},{"tool_calls":[{"id":"c00010000"}]},
		{"tool_call_id":"c00010000","content":{"$contains":"\"pin\":\"***\""}},{"role":"assistant","content":"Shipped."},{"role":"user","content":"Hello"}]}`)
	s.edit("prompt.md", "kind", "quick")
	s.edit("questions/q.yaml", "Shipped.", "Sent.")
	s.want(offline, false, "stale: the history changed; the system prompt changed")
}
