package regress

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/regress/llm/llmtest"
)

func TestATraceIsAskedAgainAgainstItsResults(t *testing.T) {
	s := newShop(t, whereIsIt)
	s.write("traces/day.jsonl", strings.ReplaceAll(`
{@,"trace_id":"t1","tool_name":"look","parameters":{"id":"A1"},"remembered":{"order":{"A1":"paid"}}}
{@,"trace_id":"t2","kind":"model","query":"Refund A1, and find B2"}
{@,"trace_id":"t2","tool_name":"refund","parameters":{"id":"A1","amount":5},"code":"CONFIRMATION_REQUIRED","execution_status":"SKIPPED"}
{@,"trace_id":"t2","tool_name":"refund","parameters":{"id":"A1","amount":5},"result":"receipt 77"}
{@,"trace_id":"t2","tool_name":"refund","parameters":{"id":"B2"},"policy_decision":"DENY"}
{@,"trace_id":"t2","tool_name":"look","parameters":{"id":"B2","pin":"***"},"masked":["pin"],"execution_status":"FAILURE","message":"the shop is closed"}
`, "@", `"session_id":"s","agent_id":"support","user_id":"u1"`))
	var last llmtest.Seen
	again := func(id, ask string, replies ...llm.Reply) string {
		s.asking("openai", func(seen llmtest.Seen) llm.Reply {
			last = seen
			return llmtest.Script(replies...)(seen)
		})
		ws, known := load(t, s.dir, filepath.Join(s.dir, "models.yaml"))
		records, err := SessionInTraces(t.Context(), ws, id)
		if err != nil {
			t.Fatal(err)
		}
		q, err := FromTrace(ws, id, ask, records, known)
		if err != nil {
			return err.Error()
		}
		same(t, q.System, "Be brief.")
		result, err := Run(t.Context(), ws, []*Question{q}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(append([]string{result.Questions[0].Status, result.Questions[0].Message}, result.Warnings...), "|")
	}

	// The refund is allowed only because of what the trace before it looked up.
	same(t, again("t2", "", refund, llmtest.Call("look", `{"id":"B2","pin":"1234"}`), done), "pass|")
	if last.Asked != "Refund A1, and find B2" || last.Results[0] != "receipt 77" || !strings.Contains(last.Results[1], "the shop is closed") {
		t.Errorf("the model saw %+v", last)
	}
	same(t, again("t2", "", refund, look, done), "fail|look was called with other arguments")
	same(t, again("t1", "Where is A1?", look, refund, done),
		"fail|refund must be refused, and was allowed|the result of look was not recorded, so its mocks answer; set audit.record_results to keep results")
	same(t, again("t1", "", done), "trace t1 does not hold the user's question; give it with --ask, and set audit.record_prompts to keep later ones")
	same(t, again("t3", "", done), `there is no trace "t3" in traces/ or the audit log`)
}
