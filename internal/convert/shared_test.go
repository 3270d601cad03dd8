package convert

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

const airlineChats = "data/traces/tau-bench/airline/gpt-4o-airline.json"

func sharedFiles(tb testing.TB, pattern string) []string {
	tb.Helper()
	files, err := filepath.Glob(filepath.Join(testenv.Shared(tb, "."), pattern))
	if err != nil || len(files) == 0 {
		testenv.Missing(tb, "needs ../shared/%s", pattern)
	}
	return files
}

func readFile(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// The expected counts come from searching each file's text for the marks of a
// call and of a result, which shares nothing with the importer.
func TestRealTracesImportWithAllTheirCalls(t *testing.T) {
	for _, c := range []struct{ files, call, result string }{
		{"anthropic/*.json", `"type": "tool_use"`, `"type": "tool_result"`},
		{"openai-responses/*.json", `"type": "function_call"`, `"type": "function_call_output"`},
		{"langchain/*.json", `"type": "tool_call"`, `"tool_call_id"`},
		{"otel/strands-evals/*.json", `"gen_ai.operation.name": "execute_tool"`, `"gen_ai.tool.call.result":`},
		{"otel/agentevals/*.json", `"stringValue": ?"execute_tool"`, `"gcp.vertex.agent.tool_response"`},
		{"otel/agent-prism/*.json", `"stringValue": "TOOL"`, `"output.value"`},
	} {
		for _, file := range sharedFiles(t, "data/traces/"+c.files) {
			text := readFile(t, file)
			records, summary, err := importTraces(t, TraceOptions{}, file, string(text))
			if err != nil || len(summary.Warnings) > 0 {
				t.Fatalf("%s: %v, %q", file, err, summary.Warnings)
			}
			results := 0
			for _, r := range records {
				results += min(len(r.Result), 1)
				if r.Parameters.Kind() != '{' || r.SessionID != records[0].SessionID {
					t.Errorf("%s: got %+v", file, r)
				}
			}
			count := func(mark string) int { return len(regexp.MustCompile(mark).FindAll(text, -1)) }
			if len(records) != count(c.call) || results != count(c.result) {
				t.Errorf("%s: %d calls and %d results, want %d and %d", file, len(records), results, count(c.call), count(c.result))
			}
		}
	}
}

func TestRealToolSpansBelongToTheAgentAboveThem(t *testing.T) {
	var got []string
	for _, r := range mustImport(t, string(readFile(t, testenv.Shared(t, "data/traces/otel/strands-evals/openai_agents_genai_live_spans.json")))) {
		got = append(got, r.AgentID)
	}
	if want := []string{"coordinator", "research_specialist", "coordinator", "math_specialist", "math_specialist"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

type airlineChat struct {
	Traj []struct {
		Content   string
		ToolCalls []struct {
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
}

// In these conversations, each call's result is the next message.
func TestTheAirlineImportsCallForCall(t *testing.T) {
	text := readFile(t, testenv.Shared(t, airlineChats))
	var chats []airlineChat
	if err := json.Unmarshal(text, &chats); err != nil {
		t.Fatal(err)
	}
	records := mustImport(t, string(text))
	if len(records) != 1164 {
		t.Fatalf("%d records", len(records))
	}
	chatOf, sessionOf, callIDs := map[string]int{}, map[int]string{}, map[string]bool{}
	for n, chat := range chats {
		for i, message := range chat.Traj {
			for _, made := range message.ToolCalls {
				r := records[len(callIDs)]
				var got, want any
				var answer string
				if json.Unmarshal(r.Parameters, &got) != nil || json.Unmarshal([]byte(made.Function.Arguments), &want) != nil || json.Unmarshal(r.Result, &answer) != nil {
					t.Fatalf("%+v does not parse", r)
				}
				if _, seen := chatOf[r.SessionID]; !seen && sessionOf[n] == "" {
					chatOf[r.SessionID], sessionOf[n] = n, r.SessionID
				}
				if r.ToolName != made.Function.Name || !reflect.DeepEqual(got, want) || answer != chat.Traj[i+1].Content ||
					r.ExecutionStatus != trace.Success || sessionOf[n] != r.SessionID || callIDs[r.CallID] {
					t.Fatalf("conversation %d, message %d: got %+v", n, i, r)
				}
				callIDs[r.CallID] = true
			}
		}
	}
	if len(callIDs) != len(records) {
		t.Errorf("the file has %d calls", len(callIDs))
	}
}

// sourceTools finds the tools of a real list in the plainest way, and maps each name to its definition.
func sourceTools(tb testing.TB, text []byte) map[string]jsonvalue.Object {
	tb.Helper()
	value, err := jsonvalue.Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	if object, ok := value.(jsonvalue.Object); ok {
		value = object["tools"]
	}
	tools := map[string]jsonvalue.Object{}
	for _, item := range value.([]any) {
		tool := item.(jsonvalue.Object)
		if function, ok := tool["function"].(jsonvalue.Object); ok {
			tool = function
		}
		tools[tool["name"].(string)] = tool
	}
	return tools
}

func importAndLoad(tb testing.TB, dir string, text []byte, options ImportOptions) (*workspace.Workspace, *ImportReport) {
	tb.Helper()
	_, report := runImport(tb, dir, string(text), options)
	ws, problems := workspace.Load(dir, nil)
	if problems.HasErrors() || report.Summary[StatusSkipped] > 0 {
		tb.Fatalf("%v\n%+v", problems, report)
	}
	return ws, report
}

func checkAgainstSource(tb testing.TB, ws *workspace.Workspace, text []byte) {
	tb.Helper()
	for name, want := range sourceTools(tb, text) {
		if len(ws.Versions(name)) != 1 {
			tb.Fatalf("%s has %d contracts", name, len(ws.Versions(name)))
		}
		own := ws.Versions(name)[0].Own
		annotations, _ := want["annotations"].(jsonvalue.Object)
		input := want["inputSchema"]
		for _, key := range []string{"input_schema", "parameters"} {
			if want[key] != nil {
				input = want[key]
			}
		}
		if !jsonvalue.Equal(own.Get("input_schema").Value(), input) || !jsonvalue.Equal(own.Get("output_schema").Value(), want["outputSchema"]) ||
			strings.TrimSpace(own.Get("description").Text) != strings.TrimSpace(want["description"].(string)) ||
			(own.Get("permission").Text == "read") != (annotations["readOnlyHint"] == true) {
			tb.Errorf("%s became %s", name, own.JSON())
		}
	}
}

func TestRealToolListsBecomeContractsThatLoad(t *testing.T) {
	for _, file := range append(sharedFiles(t, "data/tools/*/*.json"), testenv.Shared(t, "data/traces/tau-bench/airline/tools.json")) {
		text := readFile(t, file)
		ws, _ := importAndLoad(t, t.TempDir(), text, ImportOptions{})
		want := bytes.Count(text, []byte(`"operationId"`))
		if want == 0 {
			want = len(sourceTools(t, text))
			checkAgainstSource(t, ws, text)
		}
		if len(ws.Tools) != want {
			t.Errorf("%s: %d contracts, want %d", file, len(ws.Tools), want)
		}
	}
}

func TestBFCLBecomesContractsThatLoad(t *testing.T) {
	text, names := readFile(t, testenv.Shared(t, "data/bfcl/BFCL_v4_multiple.json")), map[string]bool{}
	for line := range bytes.Lines(text) {
		var question struct{ Function []struct{ Name string } }
		if err := json.Unmarshal(line, &question); err != nil {
			t.Fatal(err)
		}
		for _, function := range question.Function {
			names[function.Name] = true
		}
	}
	if ws, _ := importAndLoad(t, t.TempDir(), text, ImportOptions{}); !slices.Equal(ws.Names(), jsonvalue.Keys(names)) {
		t.Errorf("%d contracts for %d names", len(ws.Tools), len(names))
	}
}

func TestAYearOfGitHubUpdates(t *testing.T) {
	dir, seen := t.TempDir(), map[string]bool{}
	for _, file := range sharedFiles(t, "data/tools/github-mcp-server/*.json") {
		text, before := readFile(t, file), len(seen)
		ws, report := importAndLoad(t, dir, text, ImportOptions{Update: true})
		checkAgainstSource(t, ws, text)
		now := sourceTools(t, text)
		for name := range now {
			seen[name] = true
		}
		if report.Summary[StatusAdded] != len(seen)-before || report.Summary[StatusRemoved] != len(seen)-len(now) {
			t.Errorf("%s: %v, with %d tools so far and %d now", file, report.Summary, len(seen), len(now))
		}
	}
}

// BenchmarkImportAirline sets the whole import beside the standard library's
// parse of the same file, which holds it whole and writes nothing.
func BenchmarkImportAirline(b *testing.B) {
	text := readFile(b, testenv.Shared(b, airlineChats))
	for name, run := range map[string]func() error{
		"dogwood": func() error {
			return NewTraceImporter(io.Discard, TraceOptions{}).Import(b.Context(), "airline.json", bytes.NewReader(text))
		},
		"encoding-json-parse-only": func() error { return json.Unmarshal(text, new(any)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if err := run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
