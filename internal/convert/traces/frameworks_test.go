package traces

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const failedBrief = oneCallBrief + "\n" + `1 b {} FAILURE "no"`

func toolInput(input string) string {
	return fmt.Sprintf(`{"trace_id":"t","span_id":"s","name":"a","attributes":{"openinference.span.kind":"TOOL","input.value":%q,"output.value":"ok"}}`, input)
}

func run(id, kind, rest string) string {
	return fmt.Sprintf(`{"id":%q,"trace_id":"t","run_type":%q,"name":"a","session_id":"project",%s}`, id, kind, rest)
}

var frameworkCases = []traceCase{
	{"Pydantic AI", `[{"kind":"response","parts":[{"part_kind":"tool-call","tool_name":"a","args":"{\"n\":1}","tool_call_id":"1"},
		{"part_kind":"tool-call","tool_name":"b","args":null,"tool_call_id":"2"}]},
		{"kind":"request","parts":[{"part_kind":"retry-prompt","tool_name":"b","content":"no","tool_call_id":"2"},
		{"part_kind":"tool-return","tool_name":"a","content":"ok","tool_call_id":"1"},{"part_kind":"retry-prompt","tool_name":null,"content":"again"}]}]`, failedBrief},
	{"Vercel", `[{"role":"assistant","content":[{"type":"tool-call","toolCallId":"1","toolName":"a","input":{"n":1}},{"type":"tool-call","toolCallId":"2","toolName":"b","args":{}}]},
		{"role":"tool","content":[{"type":"tool-result","toolCallId":"1","toolName":"a","output":{"type":"text","value":"ok"}},
		{"type":"tool-result","toolCallId":"2","toolName":"b","result":"no","isError":true}]}]`, failedBrief},
	{"Vercel, with an approval", `[{"role":"assistant","content":[{"type":"tool-call","toolCallId":"1","toolName":"a","input":{"n":1}},
		{"type":"tool-approval-request","approvalId":"x","toolCallId":"1"}]},
		{"role":"tool","content":[{"type":"tool-approval-response","approvalId":"x","approved":true}]},
		{"role":"tool","content":[{"type":"tool-result","toolCallId":"1","toolName":"a","output":{"type":"text","value":"ok"}}]}]`, oneCallBrief},
	{"Vercel's UI", `[{"role":"assistant","parts":[{"type":"step-start"},{"type":"tool-a","toolCallId":"1","state":"output-available","input":{"n":1},"output":"ok"},
		{"type":"dynamic-tool","toolName":"b","toolCallId":"2","state":"output-error","input":{},"errorText":"no"}]}]`, failedBrief},
	{"Vercel's older UI, which has each call twice", strings.ReplaceAll(`[{"role":"assistant","content":"","toolInvocations":[X],"parts":[{"type":"tool-invocation","toolInvocation":X}]}]`,
		"X", `{"state":"result","toolCallId":"1","toolName":"a","args":{"n":1},"result":"ok"}`), oneCallBrief},
	{"Vercel's spans", `{"traceId":"t","spanId":"1","name":"ai.generateText","attributes":{"ai.response.toolCalls":"[{\"toolCallId\":\"c\",\"toolName\":\"a\",\"input\":\"{\\\"n\\\":1}\"}]"}}
		{"traceId":"t","spanId":"2","name":"ai.toolCall","attributes":{"ai.toolCall.name":"a","ai.toolCall.id":"c","ai.toolCall.result":"ok"}}`, oneCallBrief},
	{"Bedrock's log of invocations", `{"modelId":"m","input":{"inputBodyJson":{"messages":[{"role":"assistant","content":[{"toolUse":{"toolUseId":"1","name":"a","input":{"n":1}}},
		{"toolUse":{"toolUseId":"2","name":"b","input":{}}}]},{"role":"user","content":[{"toolResult":{"toolUseId":"1","content":[{"json":"ok"}]}},
		{"toolResult":{"toolUseId":"2","status":"error","content":[{"text":"no"}]}}]}]}},
		"output":{"outputBodyJson":{"output":{"message":{"role":"assistant","content":[{"toolUse":{"toolUseId":"3","name":"c","input":{}}}]}}}}}`, failedBrief + "\n1 c {} UNKNOWN"},
	{"Gemini", `{"request":{"contents":[{"role":"model","parts":[{"functionCall":{"name":"a","args":{"n":1}}},{"function_call":{"name":"b"},"text":null}]},
		{"role":"user","parts":[{"functionResponse":{"name":"b","response":{"error":"no"}}},{"function_response":{"name":"a","response":{"output":"ok"}}}]}]},
		"response":{"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"c"}}]}}]}}`, failedBrief + "\n1 c {} UNKNOWN"},
	{"Langfuse", `{"id":"t","timestamp":"2026-01-31T09:00:00Z","htmlPath":"/t","observations":[
		{"id":"2","traceId":"t","type":"TOOL","name":"b","startTime":"2026-01-31T09:00:02Z","level":"ERROR","statusMessage":"no","input":{}},
		{"id":"1","traceId":"t","type":"TOOL","name":"a","startTime":"2026-01-31T09:00:01Z","input":"{\"args\":[],\"kwargs\":{\"n\":1}}","output":"ok"}]}`, failedBrief},
	{"LangSmith", run("1", "tool", `"inputs":{"input":"{'n': 1}"},"outputs":{"output":{"type":"tool","content":"ok","tool_call_id":"c"}},"child_runs":[`+
		`{"id":"2","trace_id":"t","run_type":"tool","name":"b","start_time":"2026-01-31 09:00:00.123456","inputs":{},"outputs":null,"error":"no"}]`), failedBrief},
	{"LangSmith's model runs", run("1", "llm", `"outputs":{"generations":[[{"message":`+ask("c", "a", `{"n":1}`)+`}]]}`) +
		run("2", "llm", `"inputs":{"messages":[`+array(ask("c", "a", `{"n":1}`), tell("c", "ok"))+`]}`), oneCallBrief},
	{"a root run alone", run("t", "chain", `"outputs":{"messages":`+oneCall+`}`), oneCallBrief},
	{"a root run beside its tool's", run("t", "chain", `"outputs":{"messages":`+array(ask("0", "old", "{}"), ask("1", "a", `{"n":1}`))+`}`) +
		run("2", "tool", `"parent_run_id":"t","inputs":{"n":1},"outputs":{"output":"ok"}`), oneCallBrief},
	{"arguments in a wrapper", toolInput(`{"args": [], "sanitize_inputs_outputs": true, "kwargs": {"n": 1}}`), oneCallBrief},
	{"one dict as a positional argument", toolInput(`{"args": [{"n": 1}], "kwargs": {}}`), oneCallBrief},
	{"positional arguments, named by the model's request", toolInput(`{"args": [1], "kwargs": {}}`) + modelSpan("m", "output", ask("1", "a", `{"n":1}`)), oneCallBrief},
	{"Traceloop's wrapper", toolInput(`{"input_str": "{'n': 1}", "tags": [], "kwargs": {"name": null}}`), oneCallBrief},
	{"arguments that only look like a wrapper", toolInput(`{"args": ["-l"], "program": "ls"}`), `1 a {"args":["-l"],"program":"ls"} SUCCESS "ok"`},
	{"an argument named input", toolInput(`{"input": {"n": 1}}`), `1 a {"input":{"n":1}} SUCCESS "ok"`},
	{"messages under any key", `{"id":1,"run":{"turns":` + oneCall + `,"scores":[{"x":1}]}}`, oneCallBrief},
	{"conversations by their names", `{"first":` + oneCall + `,"second":` + fmt.Sprintf("%q", oneCall) + `}`, oneCallBrief + "\n2" + oneCallBrief[1:]},
	{"an unknown key beside a known one", `{"input":[{"role":"user","content":"hi"}],"steps":` + oneCall + `}`, oneCallBrief},
}

func TestCodingAgentsLogsShareClaudeCodesNames(t *testing.T) {
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(`-- claude/main.jsonl --
{"type":"summary","summary":"Lists files"}
{"type":"assistant","uuid":"u1","sessionId":"C","cwd":"/c","message":{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"ls"}}]}}
{"type":"user","uuid":"u2","sessionId":"C","cwd":"/c","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"ok"}]}}
-- claude/resumed.jsonl --
{"type":"assistant","uuid":"u1","sessionId":"D","cwd":"/c","message":{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"ls"}}]}}
{"type":"user","uuid":"u2","sessionId":"D","cwd":"/c","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"ok"}]}}
{"type":"assistant","uuid":"u3","sessionId":"D","cwd":"/c/d","message":{"role":"assistant","content":[{"type":"tool_use","id":"2","name":"Read","input":{"file_path":"a"}}]}}
-- codex/1.jsonl --
{"type":"session_meta","payload":{"id":"X","cwd":"/x"}}
{"type":"response_item","payload":{"type":"function_call","call_id":"1","name":"exec_command","arguments":"{\"cmd\":\"ls\",\"workdir\":\"src\"}"}}
{"type":"event_msg","payload":{"type":"token_count"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"1","output":"ok"}}
-- codex/2.jsonl --
{"type":"session_meta","payload":{"id":"Y","forked_from_id":"X","cwd":"/x"}}
{"type":"session_meta","payload":{"id":"X","cwd":"/x"}}
{"type":"response_item","timestamp":"2026-01-31T09:00:00Z","payload":{"type":"function_call","call_id":"1","name":"exec_command","arguments":"{\"cmd\":\"ls\",\"workdir\":\"src\"}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"1","output":"ok"}}
{"type":"turn_context","payload":{"cwd":"/y"}}
{"type":"response_item","payload":{"type":"custom_tool_call","call_id":"2","name":"apply_patch","input":"*** Add File: a\n+x\n*** Delete File: b"}}
{"type":"response_item","payload":{"type":"local_shell_call","call_id":"3","action":{"type":"exec","command":["bash","-lc","pwd"]}}}
-- codex/exec.jsonl --
{"type":"thread.started","thread_id":"E"}
{"type":"turn.started"}
{"type":"item.started","item":{"id":"item_0","type":"command_execution","command":"bash -lc ls","aggregated_output":"","exit_code":null,"status":"in_progress"}}
{"type":"item.completed","item":{"id":"item_0","type":"command_execution","command":"bash -lc ls","aggregated_output":"no","exit_code":1,"status":"failed"}}
{"type":"item.completed","item":{"id":"item_1","type":"file_change","changes":[{"path":"/e/a","kind":"add"},{"path":"/e/b","kind":"update"}],"status":"completed"}}
{"type":"item.completed","item":{"id":"item_2","type":"mcp_tool_call","server":"s","tool":"t","arguments":{"n":1},"result":{"content":[{"type":"text","text":"a"}],"structured_content":null},"error":null,"status":"completed"}}
{"type":"item.completed","item":{"id":"item_3","type":"web_search","query":"q"}}
{"type":"item.completed","item":{"id":"item_4","type":"agent_message","text":"Done."}}
{"type":"item.started","item":{"id":"item_5","type":"command_execution","command":"sleep 9","status":"in_progress"}}
-- gemini/.project_root --
/g
-- gemini/chats/session.jsonl --
{"sessionId":"G","projectHash":"h"}
{"id":"m","type":"gemini","content":"","toolCalls":[{"id":"1","name":"read_file","args":{"file_path":"a"},"status":"executing"}]}
{"id":"m","type":"gemini","content":"","toolCalls":[{"id":"1","name":"read_file","args":{"file_path":"a"},"status":"error","result":[{"functionResponse":{"id":"1","response":{"error":"no"}}}]}]}
{"id":"n","type":"user","content":[{"functionResponse":{"id":"1","name":"read_file","response":{"error":"no"}}}]}
{"$set":{"lastUpdated":"now"}}
-- notes.txt --
-- out.jsonl --
not JSON
-- settings.json --
{"theme":"dark"}
`)), dir); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	importer := NewImporter(&out, Options{})
	defer importer.Close()
	if err := importer.ImportFolder(t.Context(), dir, filepath.Join(dir, "out.jsonl")); err != nil {
		t.Fatal(err)
	}
	summary, err := importer.Finish()
	if want := []string{dir + ": left out files in no known format: " + filepath.Join(dir, "settings.json")}; err != nil || !slices.Equal(summary.Warnings, want) {
		t.Errorf("got %q, %v", summary.Warnings, err)
	}
	var got []string
	for _, r := range readBack(t, out.String()) {
		got = append(got, fmt.Sprint(r.AgentID, " ", r.SessionID, " ", r.ContextTags["cwd"], " ", r.ToolName, " ", string(r.Parameters), " ", r.ExecutionStatus))
	}
	const want = `claude-code C /c Bash {"command":"ls"} SUCCESS
claude-code D /c/d Read {"file_path":"a"} UNKNOWN
codex X /x/src Bash {"command":"ls"} SUCCESS
codex Y /y Write {"content":"x\n","file_path":"a"} UNKNOWN
codex Y /y Bash {"command":"rm -- b"} UNKNOWN
codex Y /y Bash {"command":"pwd"} UNKNOWN
codex E  Bash {"command":"bash -lc ls"} FAILURE
codex E  Write {"content":"","file_path":"/e/a"} SUCCESS
codex E  Edit {"file_path":"/e/b","new_string":"","old_string":""} SUCCESS
codex E  mcp__s__t {"n":1} SUCCESS
codex E  WebSearch {"query":"q"} SUCCESS
codex E  Bash {"command":"sleep 9"} UNKNOWN
gemini G /g Read {"file_path":"a"} FAILURE`
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
	empty := filepath.Join(dir, "empty")
	if err := os.Mkdir(empty, 0o755); err != nil || importer.ImportFolder(t.Context(), empty, "") == nil {
		t.Errorf("an empty folder gave no error (%v)", err)
	}
}
