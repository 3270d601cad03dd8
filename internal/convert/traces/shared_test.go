package traces

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

const airlineChats = "data/traces/tau-bench/airline/gpt-4o-airline.json"

// The expected counts come from searching each file's text for the marks of a
// call and of a result, which shares nothing with the importer.
func TestRealTracesImportWithAllTheirCalls(t *testing.T) {
	for _, c := range []struct{ files, call, result string }{
		{"anthropic/*.json", `"type": "tool_use"`, `"type": "tool_result"`},
		{"openai-responses/*.json", `"type": "function_call"`, `"type": "function_call_output"`},
		{"langchain/*.json", `"type": "tool_call"`, `"tool_call_id"`},
		{"otel/strands-evals/*.json", `"gen_ai.operation.name": "execute_tool"`, `"gen_ai.tool.call.result":`},
		{"otel/agentevals/*.json", `"stringValue": ?"execute_tool"`, `"gcp.vertex.agent.tool_response"`},
		{"coding-agents/claude-code-log/*.jsonl", `"type": "tool_use"`, `"type": "tool_result"`},
		{"coding-agents/agentsview/gemini-cli.json", `"args"`, `"functionResponse"`},
		{"otel/agent-prism/*.json", `"stringValue": "TOOL"`, `"output.value"`},
	} {
		for _, file := range testenv.SharedFiles(t, "data/traces/"+c.files) {
			text := testenv.ReadFile(t, file)
			records, summary, err := importTraces(t, Options{}, file, string(text))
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
	for _, r := range mustImport(t, string(testenv.ReadFile(t, testenv.Shared(t, "data/traces/otel/strands-evals/openai_agents_genai_live_spans.json")))) {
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
	text := testenv.ReadFile(t, testenv.Shared(t, airlineChats))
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

// BenchmarkImportAirline sets the whole import beside the standard library's
// parse of the same file, which holds it whole and writes nothing.
func BenchmarkImportAirline(b *testing.B) {
	text := testenv.ReadFile(b, testenv.Shared(b, airlineChats))
	for name, run := range map[string]func() error{
		"dogwood": func() error {
			return NewImporter(io.Discard, Options{}).Import(b.Context(), "airline.json", bytes.NewReader(text))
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

// These exports have each span twice, and each call in a model's output, a tool's span and the next input.
func TestRealLangfuseExportsGiveEachCallOnce(t *testing.T) {
	for file, want := range map[string]string{
		"openai-agents-2025-09-30":     "get_weather",
		"vercel-aisdk-2025-11-17":      "getWeather",
		"pydantic-ai-tools-2025-12-04": "final_result get_dad_joke_suggestion get_one_liner_suggestion get_pun_suggestion",
	} {
		var names []string
		for _, r := range mustImport(t, string(testenv.ReadFile(t, testenv.Shared(t, "data/traces/langfuse/"+file+".trace.json")))) {
			if names = append(names, r.ToolName); r.Parameters.Kind() != '{' || r.Result == nil && r.ToolName != "final_result" {
				t.Errorf("%s: got %+v", file, r)
			}
		}
		if slices.Sort(names); strings.Join(names, " ") != want {
			t.Errorf("%s: got %q", file, names)
		}
	}
}
