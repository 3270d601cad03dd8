package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/regress/llm/llmtest"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

func questionedTools(look, cancel string) string {
	const rest = `version: 1, permission: read, sensitive_fields: [pin], mocks: [{result: done}], input_schema: {type: object, properties: {id: {type: string}, pin: {type: string}}}`
	return fmt.Sprintf("{name: look, description: %s, %s}\n---\n{name: cancel, description: %s, %s}", look, rest, cancel, rest)
}

// questionedWorkspace has a model that calls the tool whose description starts as the question does.
func questionedWorkspace(t *testing.T) string {
	model := llmtest.Serve(t, func(seen llmtest.Seen) llm.Reply {
		at := slices.IndexFunc(seen.Tools, func(tool llmtest.Tool) bool { return tool.Description[:4] == seen.Asked[:4] })
		if at < 0 || seen.Step > 0 {
			return llmtest.Say("Done.")
		}
		return llmtest.Call(seen.Tools[at].Name, `{"id":"A1"}`)
	})
	return writeWorkspace(t, t.TempDir(),
		"dogwood.yaml", fmt.Sprintf("check: {steps: [regress]}\naudit: {record_results: true}\nmodels: [{name: m, base_url: %q}]", model),
		"contracts/tools.yaml", questionedTools("Finds an order.", "Stops an order."),
		"policies/all.cedar", "permit (principal, action, resource);",
		"questions/q.yaml", `defaults: {agent: support, user: {id: u1}}
questions:
  - {id: find, ask: Find A1, expect: {calls: [{tool: look, args: {id: A1}}], never: [{tool: cancel, args: {pin: "1234"}}]}}
  - {id: hello, ask: Hello, expect: {calls: []}}`)
}

func wantRegress(t *testing.T, dir string, code int, command, shown string) {
	t.Helper()
	cmd := exec.Command("dogwood", strings.Fields(command)...)
	cmd.Dir = dir
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%s: exit %d, want %d\n%s", command, cmd.ProcessState.ExitCode(), code, output)
	}
	wantShown(t, command, string(output), shown)
}

func TestRegressFailsWhenTwoDescriptionsAreSwapped(t *testing.T) {
	dir := questionedWorkspace(t)
	wantRegress(t, dir, 0, "regress --record --save-baseline", "…2 questions: 2 passed, 0 failed, 0 stale")
	wantRegress(t, dir, 0, "check", "check passed")

	writeWorkspace(t, dir, "contracts/tools.yaml", questionedTools("Stops an order.", "Finds an order."))
	wantRegress(t, dir, 1, "check", `STALE questions/q.yaml:3 find
  the description of cancel changed; the description of look changed
check failed: regress`)
	wantRegress(t, dir, 1, "regress --offline --format github", "::error file=questions/q.yaml,line=3…the description of cancel changed…")
	wantRegress(t, dir, 1, "regress", `FAIL questions/q.yaml:3 find
  look was not called (worse than the baseline, where 1 of 1 passed)
  asked     Find A1
  expected  look {"id":"A1"}
  called    cancel {"id":"A1"}
m      look      cancel          1
no question expects a call of cancel`)

	var report struct {
		Questions []struct {
			ID, Model, Status string
			Calls             []struct{ Tool, Args, Code any }
		}
		Summary struct{ Passed, Failed, Stale int }
	}
	err := json.Unmarshal([]byte(runIn(t, dir, 1, "regress", "--format", "json")), &report)
	if got := fmt.Sprint(report, err); got != "{[{find m fail [{cancel map[id:A1] OK}]} {hello m pass []}] {1 1 0}} <nil>" {
		t.Error(got)
	}
}

func TestRegressExitsWithTwoWhenItCannotAsk(t *testing.T) {
	dir := questionedWorkspace(t)
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "down", http.StatusServiceUnavailable) }))
	defer down.Close()
	writeWorkspace(t, dir, "down.yaml", fmt.Sprintf("models: [{name: m, base_url: %q, retries: 0}]", down.URL))
	for command, shown := range map[string]string{
		"--config down.yaml":      "…model m: the provider answered 503 Service Unavailable: down",
		"--agent-url " + down.URL: "…the agent answered 503 Service Unavailable…",
		"--record --offline":      "…give --record or --offline, not both",
		"--from .":                "…--from goes with --from-trace or --agent-url",
		"--repeat 0":              "…--repeat must be from 1 to 1000",
		"--from-trace t9":         `…there is no trace "t9"…`,
	} {
		wantRegress(t, dir, 2, "regress "+command, shown)
	}
	wantRegress(t, writeWorkspace(t, dir, "questions/q.yaml", ""), 2, "regress", "…there are no questions in…")
}

func TestRegressJudgesAnAgentByWhatItsGatewayRecorded(t *testing.T) {
	dir := questionedWorkspace(t)
	gateway := startGateway(t, dir, "--mock")
	var lastTrace atomic.Value
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent struct {
			Question string
			TraceID  string `json:"trace_id"`
		}
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
			t.Error(err)
		}
		call := func(tool, arguments, traceID string) {
			gateway.Send("POST", "/v1/invoke", fmt.Sprintf(`{"tool_name":%q,"parameters":%s,"trace_id":%q,"session_id":%[3]q}`, tool, arguments, traceID)).Want(t, 200, "OK")
		}
		switch {
		case r.URL.Path == "/forgetful":
			if sent.Question != "Hello" {
				call("look", `{"id":"A1"}`, sent.TraceID)
				break
			}
			body := fmt.Sprintf(`{"tool_name":"cancel","session_id":%q}`, sent.TraceID)
			gateway.Send("POST", "/v1/invoke", body).Want(t, 200, "OK")
		case sent.Question == "Hello":
		case r.URL.Path == "/right":
			call("look", `{"id":"A1"}`, sent.TraceID)
			lastTrace.Store(sent.TraceID)
		case r.URL.Path == "/wrong":
			call("cancel", `{"id":"A1","pin":"1234"}`, sent.TraceID)
		default:
			call("cancel", `{"id":"A1"}`, "its-own")
		}
		_, _ = w.Write([]byte(`{"answer":"Done."}`))
	}))
	defer agent.Close()
	wantRegress(t, dir, 0, "regress --agent-url "+agent.URL+"/right", "…2 passed, 0 failed…")
	wantRegress(t, dir, 1, "regress --agent-url "+agent.URL+"/wrong", `  cancel {"pin":"1234"} must never be called; look was not called
  called    cancel {"id":"A1","pin":"***"}
  answered  Done.`)
	wantRegress(t, dir, 1, "regress --agent-url "+agent.URL+"/forgetful", "  no call was expected")
	wantRegress(t, dir, 2, "regress --agent-url "+agent.URL+"/untraced", "…the audit log has nothing under any trace id…")

	again := fmt.Sprint("regress --from-trace ", lastTrace.Load(), " --ask ")
	wantRegress(t, dir, 0, again+"Find", "…1 question: 1 passed…")
	wantRegress(t, dir, 1, again+"Stop", "  cancel must be refused, and was allowed; look was not called")

	records := gateway.Records()
	call := records[slices.IndexFunc(records, func(r trace.Record) bool { return r.TraceID == lastTrace.Load() && !r.IsModel() })]
	wantRegress(t, dir, 0, "regress --ask Find --from-trace "+call.CallID, "…1 question: 1 passed…")

	writeWorkspace(t, dir, "questions/turns.yaml", `questions:
  - {id: turns, agent: support, ask: [{ask: Find A1, expect: {never: look}}, {ask: Hello, expect: {calls: []}}, {ask: Find A1, expect: {max_calls: 1}}]}`)
	wantRegress(t, dir, 1, "regress --run turns --agent-url "+agent.URL+"/right", "  turn 1: look must never be called")
}

func TestRegressReadsTheQuestionsInItsManual(t *testing.T) {
	dir, blocks := filepath.Join(t.TempDir(), "examples"), readManualPage(t, "docs/regress.md").Blocks
	if err := copyExamples(testenv.Root(t), dir); err != nil {
		t.Fatal(err)
	}
	shown := blocks[slices.IndexFunc(blocks, func(block manualBlock) bool { return strings.HasPrefix(block.Text, "defaults:") })]
	wantRegress(t, writeWorkspace(t, dir, "questions/shown.yaml", shown.Text), 1, "regress --offline", "62 questions: 27 passed, 33 failed…, 2 stale")
}
