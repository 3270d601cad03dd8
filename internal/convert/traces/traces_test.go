package traces

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// importTraces imports pairs of name and text, and reads the output back as replay would.
func importTraces(tb testing.TB, options Options, files ...string) ([]trace.Record, Summary, error) {
	tb.Helper()
	var out bytes.Buffer
	importer := NewImporter(&out, options)
	defer importer.Close()
	for i := 0; i < len(files); i += 2 {
		if err := importer.Import(context.Background(), files[i], strings.NewReader(files[i+1])); err != nil {
			return nil, Summary{}, err
		}
	}
	summary, err := importer.Finish()
	return readBack(tb, out.String()), summary, err
}

func readBack(tb testing.TB, text string) (records []trace.Record) {
	tb.Helper()
	for line := range bytes.Lines([]byte(text)) {
		var record trace.Record
		if err := record.Unmarshal(line); err != nil {
			tb.Fatalf("%s does not read back: %v", line, err)
		}
		records = append(records, record)
	}
	return records
}

func mustImport(tb testing.TB, text string) []trace.Record {
	tb.Helper()
	records, _, err := importTraces(tb, Options{}, "in.json", text)
	if err != nil {
		tb.Fatal(err)
	}
	return records
}

// brief writes a line for each record: its session's number, tool, parameters, status and result.
func brief(records []trace.Record) string {
	var sessions, lines []string
	for _, r := range records {
		if !slices.Contains(sessions, r.SessionID) {
			sessions = append(sessions, r.SessionID)
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%d %s %s %s %s",
			slices.Index(sessions, r.SessionID)+1, r.ToolName, []byte(r.Parameters), r.ExecutionStatus, []byte(r.Result))))
	}
	return strings.Join(lines, "\n")
}

func ask(id, name, arguments string) string {
	return fmt.Sprintf(`{"role":"assistant","content":null,"tool_calls":[{"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]}`, id, name, arguments)
}

func tell(id, content string) string {
	return fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":%q}`, id, content)
}

func array(values ...string) string { return "[" + strings.Join(values, ",") + "]" }

var oneCall = array(ask("1", "a", `{"n": 1}`), tell("1", "ok"))

const oneCallBrief = `1 a {"n":1} SUCCESS "ok"`

const (
	twins      = `{"role":"assistant","tool_calls":[{"id":"x","function":{"name":"a","arguments":{"n":1}}},{"id":"x","function":{"name":"a","arguments":{"n":2}}}]}`
	twinsBrief = `1 a {"n":1} SUCCESS "one"` + "\n" + `1 a {"n":2} SUCCESS "two"`
)

func item(n int) string {
	return fmt.Sprintf(`{"type":"function_call","call_id":"x","name":"a","arguments":{"n":%d}}`, n)
}

func in(session, message string) string {
	return fmt.Sprintf(`{"session_id":%q,%s`, session, message[1:])
}

func modelSpan(spanID, side string, messages ...string) string {
	return fmt.Sprintf(`{"trace_id":"t","span_id":%q,"attributes":{"gen_ai.%s.messages":%s}}`, spanID, side, array(messages...))
}

type traceCase struct{ name, input, want string }

var traceCases = []traceCase{
	{"a bare list", oneCall, oneCallBrief},
	{"a message a line", ask("1", "a", `{"n": 1}`) + "\n\n" + tell("1", "ok"), oneCallBrief},
	{"a list of lists", array(oneCall, oneCall), oneCallBrief + "\n2" + oneCallBrief[1:]},
	{"a conversation a line", `{"messages":` + oneCall + "}\n" + `{"traj":` + oneCall + "}", oneCallBrief + "\n2" + oneCallBrief[1:]},
	{"a reused id answers the latest unanswered call",
		array(ask("x", "a", "{}"), ask("x", "b", "{}"), tell("x", "for b"), ask("x", "c", "{}"), tell("x", "for c")),
		"1 a {} UNKNOWN\n1 b {} SUCCESS \"for b\"\n1 c {} SUCCESS \"for c\""},
	{"calls of one message that share an id are answered in order", array(twins, tell("x", "one"), tell("x", "two")), twinsBrief},
	{"the same in a logged request", `{"request":{"messages":` + array(twins, tell("x", "one"), tell("x", "two")) + `}}`, twinsBrief},
	{"the same in LangChain", `[{"type":"ai","content":"","tool_calls":[{"name":"a","args":{"n":1},"id":"x"},{"name":"a","args":{"n":2},"id":"x"}]},
		{"type":"tool","tool_call_id":"x","content":"one"},{"type":"tool","tool_call_id":"x","content":"two"}]`, twinsBrief},
	{"the same in Responses items", array(item(1), item(2), tell("x", "one"), tell("x", "two")), twinsBrief},
	{"the same in models' spans", array(modelSpan("1", "output", twins), modelSpan("2", "input", twins, tell("x", "one"), tell("x", "two"))), twinsBrief},
	{"the same in spans that do not repeat the calls", array(modelSpan("1", "output", twins), modelSpan("2", "input", tell("x", "one"), tell("x", "two"))), twinsBrief},
	{"the same when the second tool starts first", array(modelSpan("1", "output", twins), modelSpan("2", "input", twins, tell("x", "one"), tell("x", "two")),
		`{"trace_id":"t","span_id":"3","start_time":2,"attributes":{"gen_ai.tool.name":"a","gen_ai.tool.call.id":"x","gen_ai.tool.call.arguments":{"n":1}}}`,
		`{"trace_id":"t","span_id":"4","start_time":1,"attributes":{"gen_ai.tool.name":"a","gen_ai.tool.call.id":"x","gen_ai.tool.call.arguments":{"n":2}}}`),
		"1 a {\"n\":2} SUCCESS \"two\"\n1 a {\"n\":1} SUCCESS \"one\""},
	{"a shared id goes to the latest message first", `{"input":` + array(ask("x", "b", "{}"), twins, tell("x", "one"), tell("x", "two")) + `}`, "1 b {} UNKNOWN\n" + twinsBrief},
	{"a message ends a run of Responses items", array(item(1), `{"role":"user","content":"again"}`, item(2), tell("x", "two"), tell("x", "one")), twinsBrief},
	{"interleaved sessions", in("A", ask("x", "a", "{}")) + in("B", ask("x", "b", "{}")) + in("A", tell("x", "for a")) + in("B", tell("x", "for b")),
		"1 a {} SUCCESS \"for a\"\n2 b {} SUCCESS \"for b\""},
	{"a session that only some messages name", ask("1", "a", `{"n":1}`) + in("A", tell("1", "ok")) + in("B", ask("1", "a", `{"n":1}`)) + tell("1", "ok"),
		oneCallBrief + "\n2" + oneCallBrief[1:]},
	{"results in another order", array(ask("1", "a", "{}"), ask("2", "b", "{}"), tell("2", "B"), tell("1", "A")),
		"1 a {} SUCCESS \"A\"\n1 b {} SUCCESS \"B\""},
	{"a result does not cross conversations", array(array(ask("1", "a", "{}")), array(tell("1", "late"))), "1 a {} UNKNOWN"},
	{"arguments that the engine would refuse stay text",
		array(ask("1", "a", `{"n": `), ask("2", "a", `{"n":1,"n":2}`), ask("3", "a", `[1]`), ask("4", "a", `{"n":1e999}`), ask("5", "a", ``)),
		`1 a "{\"n\": " UNKNOWN` + "\n" + `1 a "{\"n\":1,\"n\":2}" UNKNOWN` + "\n" + `1 a "[1]" UNKNOWN` + "\n" + `1 a "{\"n\":1e999}" UNKNOWN` + "\n" + `1 a "" UNKNOWN`},
	{"numbers keep their digits, and text that holds JSON stays text",
		array(ask("1", "a", `{"z": 12345678901234567890, "a": 1.10}`), tell("1", `{"ok": true}`)),
		`1 a {"z":12345678901234567890,"a":1.10} SUCCESS "{\"ok\": true}"`},
	{"an empty result is a result", array(ask("1", "a", "{}"), tell("1", "")), `1 a {} SUCCESS ""`},
	{"half an emoji", array(ask("1", "a", "{}"), `{"role":"tool","tool_call_id":"1","content":"cut \ud83d"}`), "1 a {} SUCCESS \"cut \uFFFD\""},
	{"legacy functions", `[{"role":"assistant","function_call":{"name":"a","arguments":"{\"n\":1}"}},{"role":"function","name":"a","content":"ok"}]`, oneCallBrief},
	{"parallel calls without ids",
		`[{"role":"assistant","tool_calls":[{"function":{"name":"a","arguments":{"n":1}}},{"function":{"name":"a","arguments":{"n":2}}}]},
		{"role":"tool","content":"one"},{"role":"tool","content":"two"}]`,
		"1 a {\"n\":1} SUCCESS \"one\"\n1 a {\"n\":2} SUCCESS \"two\""},
	{"a logged response before its request",
		`{"response":{"choices":[{"message":` + ask("2", "b", "{}") + `}]},"request":{"messages":` + oneCall + `}}`, oneCallBrief + "\n1 b {} UNKNOWN"},
	{"a graph's output repeats its input",
		`{"input":{"messages":` + oneCall + `},"output":{"messages":` + array(ask("1", "a", `{"n": 1}`), tell("1", "ok"), ask("2", "b", "{}")) + `}}`,
		oneCallBrief + "\n1 b {} UNKNOWN"},
	{"Responses", `{"output":[{"type":"mcp_call","id":"m","name":"b","arguments":"{}","error":"down"},{"type":"web_search_call"}],
		"input":[{"type":"function_call","call_id":"1","name":"a","arguments":"{\"n\":1}"},
		{"type":"function_call_output","call_id":"1","output":[{"type":"input_text","text":"ok"}]}]}`,
		oneCallBrief + "\n1 b {} FAILURE \"down\""},
	{"Anthropic", `{"messages":[{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"a","input":{"n":1}},
		{"type":"tool_use","id":"2","name":"b","input":{"n":1,"n":2}},{"type":"tool_use","id":"3","name":"c","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"2","is_error":true,"content":"no"},
		{"type":"tool_result","tool_use_id":"3","content":[{"type":"image"}]},
		{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"ok"}]}]}]}`,
		oneCallBrief + "\n" + `1 b "{\"n\":1,\"n\":2}" FAILURE "no"` + "\n" + `1 c {} SUCCESS [{"type":"image"}]`},
	{"LangChain messages_to_dict", `[{"type":"ai","data":{"content":[{"type":"tool_use","id":"1","name":"a","input":{}}],
		"tool_calls":[{"name":"a","args":{"n":1},"id":"1"}],"invalid_tool_calls":[{"name":"b","args":"{oops","id":"2"}]}},
		{"type":"tool","data":{"content":"no","tool_call_id":"1","status":"error"}}]`,
		"1 a {\"n\":1} FAILURE \"no\"\n1 b \"{oops\" UNKNOWN"},
	{"LangChain JS with the provider's calls only", `[{"lc":1,"type":"constructor","id":["langchain_core","messages","AIMessageChunk"],
		"kwargs":{"content":"","additional_kwargs":{"tool_calls":[{"id":"1","function":{"name":"a","arguments":"{\"n\":1}"}}]}}},
		{"lc":1,"type":"constructor","id":["ToolMessage"],"kwargs":{"content":"ok","tool_call_id":"1"}}]`, oneCallBrief},
	{"OTLP with structured values, written twice", strings.Repeat(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"t","spanId":"s","name":"execute_tool a",
		"status":{"code":2},"attributes":[{"key":"gen_ai.operation.name","value":{"stringValue":"execute_tool"}},
		{"key":"gen_ai.tool.call.arguments","value":{"kvlistValue":{"values":[{"key":"n","value":{"arrayValue":{"values":[{"intValue":"1"},{"boolValue":true}]}}}]}}}]}]}]}]}`, 2),
		`1 a {"n":[1,true]} FAILURE`},
	{"spans go by start time, and the session is on the root", array(
		toolSpan("t1", "s2", 1700000002, "b", ""), toolSpan("t2", "s3", 1700000003, "c", ""), toolSpan("t1", "s1", 1700000001, "a", ""),
		`{"trace_id":"t1","span_id":"r","name":"root","attributes":{"session.id":"chat"}}`, `{"trace_id":"t2","span_id":"r","name":"root","attributes":{"session.id":"chat"}}`),
		"1 a {} UNKNOWN\n1 b {} UNKNOWN\n1 c {} UNKNOWN"},
	{"a span without a name", strings.Replace(toolSpan("t", "s", 0, "a", "ok"), `"name":"x",`, "", 1), `1 a {} SUCCESS "ok"`},
	{"a message that names its span", `{"span_id":"s","name":"bot",` + ask("1", "a", "{}")[1:], "1 a {} UNKNOWN"},
	{"Jaeger", `{"data":[{"traceID":"t","spans":[{"traceID":"t","spanID":"s","operationName":"a","tags":[{"key":"openinference.span.kind","value":"TOOL"},
		{"key":"input.value","value":"{\"n\":1}"},{"key":"output.value","value":"ok"}]}]}]}`, oneCallBrief},
	{"Phoenix, with Python's repr and a ToolMessage", `{"name":"a","context":{"trace_id":"0xab","span_id":"0xcd"},"span_kind":"TOOL","attributes":{
		"input":{"value":"{'q': \"it's None\", 'x': None, 'y': [True], 'z': 'caf\\xe9'}"},
		"output":{"value":"{\"type\":\"tool\",\"content\":\"no\",\"tool_call_id\":\"1\",\"status\":\"error\"}"}},"status_code":"OK"}`,
		`1 a {"q":"it's None","x":null,"y":[true],"z":"café"} FAILURE "no"`},
	{"a tool's span takes what it lacks from the model's", array(
		`{"trace_id":"t","span_id":"1","name":"chat","attributes":{"gen_ai.output.messages":[{"role":"assistant","parts":[{"type":"tool_call","id":"c","name":"a","arguments":{"n":1}}]}]}}`,
		`{"trace_id":"t","span_id":"2","name":"x","attributes":{"gen_ai.tool.name":"a","gen_ai.tool.call.id":"c"}}`,
		`{"trace_id":"t","span_id":"3","name":"chat","attributes":{"gen_ai.input.messages":[{"role":"tool","parts":[{"type":"tool_call_response","id":"c","response":"ok"}]}]}}`),
		oneCallBrief},
	{"models' spans alone, flattened", array(
		`{"trace_id":"t","span_id":"1","name":"llm","attributes":{"llm.output_messages.0.message.role":"assistant",
		"llm.output_messages.0.message.tool_calls.0.tool_call.id":"c","llm.output_messages.0.message.tool_calls.0.tool_call.function.name":"a",
		"llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments":"{\"n\":1}"}}`,
		`{"trace_id":"t","span_id":"2","name":"llm","attributes":{"gen_ai.prompt.3.role":"tool","gen_ai.prompt.3.tool_call_id":"c","gen_ai.prompt.3.content":"ok"}}`),
		oneCallBrief},
}

func toolSpan(traceID, spanID string, start int, name, content string) string {
	answer := ""
	if content != "" {
		answer = fmt.Sprintf(`,"gen_ai.tool.call.result":%q`, content)
	}
	return fmt.Sprintf(`{"trace_id":%q,"span_id":%q,"name":"x","start_time":%d,"attributes":{"gen_ai.tool.name":%q,"gen_ai.tool.call.arguments":"{}"%s}}`,
		traceID, spanID, start, name, answer)
}

func TestEachTraceFormatGivesItsCalls(t *testing.T) {
	for _, c := range slices.Concat(traceCases, frameworkCases, repeatCases) {
		t.Run(c.name, func(t *testing.T) {
			records, summary, err := importTraces(t, Options{}, "in.json", c.input)
			if got := brief(records); err != nil || got != c.want {
				t.Fatalf("got\n%s\nwant\n%s\nerror: %v", got, c.want, err)
			}
			if warnings := strings.Join(summary.Warnings, "\n"); strings.Contains(warnings, "no known format") || strings.Contains(warnings, "not read") && c.name != "Responses" {
				t.Error(warnings)
			}
			for _, r := range records {
				if r.PolicyDecision != "" || r.Code != "" {
					t.Errorf("an outcome was invented: %+v", r)
				}
			}
		})
	}
}

func TestOptionsFillOnlyWhatIsMissing(t *testing.T) {
	options := Options{Agent: "support", Prefix: "shop_", Time: time.UnixMilli(1_600_000_000_000)}
	for own, want := range map[string]trace.Millis{
		`"x":1`:                                   1_600_000_000_000,
		`"created":1700000000`:                    1_700_000_000_000,
		`"created":1700000000.25`:                 1_700_000_000_250,
		`"timestamp":1700000000123`:               1_700_000_000_123,
		`"timestamp":"1700000000123999999"`:       1_700_000_000_123,
		`"timestamp":"2023-11-14T23:13:20+01:00"`: 1_700_000_000_000,
	} {
		for _, input := range []string{`{"choices":[{"message":` + ask("1", "a", "{}") + `}],` + own + `}`, `{"messages":` + oneCall + `,` + own + `}`} {
			records, _, err := importTraces(t, options, "in.json", input)
			if err != nil {
				t.Fatal(err)
			}
			if r := records[0]; r.Timestamp != want || r.AgentID != "support" || r.ToolName != "shop_a" {
				t.Errorf("%s: got %+v, want the time %d", input, r, want)
			}
		}
	}
}

func TestIDsAreStableAndDistinct(t *testing.T) {
	ids := func(files ...string) (ids []string) {
		records, _, err := importTraces(t, Options{}, files...)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range records {
			ids = append(ids, r.SessionID, r.CallID)
		}
		return ids
	}
	twice := array(oneCall, oneCall)
	together := ids("a/log.json", twice, "b/log.json", twice, "other.json", twice)
	if again := ids("elsewhere/log.json", twice); !slices.Equal(again, together[:4]) {
		t.Errorf("the same file gave %v, then %v", together[:4], again)
	}
	all := append(together, ids("log.json", strings.ReplaceAll(twice, "ok", "another day"))...)
	if distinct := slices.Compact(slices.Sorted(slices.Values(all))); len(distinct) != 16 {
		t.Errorf("ids collide: %v", all)
	}
}

func TestTracesAsWindowsSavesThem(t *testing.T) {
	clean := array(ask("1", "查询", `{"城市":"北京"}`)+"\n", tell("1", "晴"))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := mustImport(t, clean)
	for _, saved := range []string{"\uFEFF" + clean, wide, strings.ReplaceAll(clean, "\n", "\r\n") + "\r\n\r\n"} {
		if got := mustImport(t, saved); brief(got) != brief(want) || got[0].CallID != want[0].CallID {
			t.Errorf("%q gave %s", saved, brief(got))
		}
	}
}

func TestBadTracesAreRefusedWithTheirCause(t *testing.T) {
	manyLines := strings.Repeat(`{"messages":`+oneCall+"}\n", 3000)
	for name, c := range map[string]struct{ input, want string }{
		"empty":         {"", "in no known format: dogwood imports the messages of OpenAI"},
		"other JSON":    {`[{"id":1,"name":"x"}]`, "in no known format"},
		"no calls":      {`[{"role":"user","content":"hi"}]`, "no tool calls"},
		"a broken line": {`{"role":"user","content":"hi"}` + "\n" + `{"role":"assistant",}`, "line 2 of in.json is cut short or is not JSON"},
		"CSV":           {"a,b\n1,2\n", "in.json:1:1"},
		"cut off":       {strings.TrimSuffix(oneCall, "]"), "ends too early"},
		"far down":      {manyLines + "{\n" + ` "é": oops}`, "in.json:3002:7"},
		"Latin-1":       {"[\n" + `{"role":"user","content":"caf` + "\xe9\"}]", "not UTF-8"},
		"deep":          {strings.Repeat("[", 100_000), "128 levels"},
		"a huge result": {array(ask("1", "a", "{}"), `{"role":"tool","content":"`+strings.Repeat("x", trace.MaxLine)+`"}`), "16 MiB"},
	} {
		if _, _, err := importTraces(t, Options{}, "in.json", c.input); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	_, _, err := importTraces(t, Options{}, "in.json", manyLines+"[\n{oops}\n")
	if problems, ok := errors.AsType[source.Diagnostics](err); !ok || problems[0].SourceLine != "{oops}" {
		t.Errorf("got %#v, want the source line", err)
	}
}

func TestWhatIsLeftOutIsTold(t *testing.T) {
	input := strings.Join([]string{oneCall, `{"note":1}`, array(tell("9", "lost")), array(ask("1", "", "{}"))}, "\n")
	_, summary, err := importTraces(t, Options{}, "in.json", input, "quiet.json", `[{"role":"user","content":"hi"}]`)
	want := []string{
		"in.json: left out values in no known format: 1, the first ending on line 2",
		"in.json: left out calls that name no tool: 1, the first ending on line 4",
		"in.json: left out results that answer no call: 1, the first ending on line 3",
		"quiet.json: it holds no tool calls",
	}
	if err != nil || !slices.Equal(summary.Warnings, want) {
		t.Errorf("got %q, %v", summary.Warnings, err)
	}
}

// heapWatcher counts the lines that it is given, and samples the live heap.
type heapWatcher struct {
	lines int
	peak  uint64
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (w *heapWatcher) Write(line []byte) (int, error) {
	if w.lines++; w.lines%200 == 1 {
		w.peak = max(w.peak, liveHeap())
	}
	return len(line), nil
}

func TestLargeFilesAreNotHeldWhole(t *testing.T) {
	const calls, size = 640, 64 << 10
	content := strings.Repeat("x", size)
	pair, span := ask("1", "a", "{}")+","+tell("1", content), toolSpan("t", "SPAN", 1700000000, "a", content)
	for name, shape := range map[string][3]string{
		"conversations":    {"[", `{"messages":[` + pair + `]}`, "]"},
		"one conversation": {`{"messages":[`, pair, "]}"},
		"many sessions":    {"[", in("SPAN", ask("1", "a", "{}")) + "," + tell("1", content), "]"},
		"spans":            {`{"resourceSpans":[{"scopeSpans":[{"spans":[`, span, "]}]}]}"},
	} {
		parts := []io.Reader{strings.NewReader(shape[0])}
		before, after, numbered := strings.Cut(shape[1], "SPAN")
		for i := range calls {
			parts = append(parts, strings.NewReader(strings.Repeat(",", min(i, 1))), strings.NewReader(before))
			if numbered {
				parts = append(parts, strings.NewReader(fmt.Sprint(i)), strings.NewReader(after))
			}
		}
		temporary := t.TempDir()
		t.Setenv("TMPDIR", temporary)
		start, out := liveHeap(), &heapWatcher{}
		importer := NewImporter(out, Options{})
		err := importer.Import(t.Context(), "big.json", io.MultiReader(append(parts, strings.NewReader(shape[2]))...))
		if err == nil {
			_, err = importer.Finish()
		}
		importer.Close()
		if err != nil || out.lines != calls || out.peak > start+calls*size/2 {
			t.Errorf("%s: %d lines, heap from %d to %d, error %v", name, out.lines, start, out.peak, err)
		}
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("%s: left %v behind", name, left)
		}
	}
}

func TestSpoolReadsBackFromDiskAndMemory(t *testing.T) {
	var s spool
	defer s.close()
	values := []string{"first", strings.Repeat("x", spoolMemory), "", "last"}
	var extents []extent
	for _, value := range values {
		extents = append(extents, s.put([]byte(value)))
	}
	for i, at := range slices.Backward(extents) {
		if got := s.get(at); string(got) != values[i] || s.err != nil || s.file == nil {
			t.Errorf("value %d: got %.20s, %v", i, []byte(got), s.err)
		}
	}
}

func FuzzImportTraces(f *testing.F) {
	for _, c := range slices.Concat(traceCases, frameworkCases, repeatCases) {
		f.Add(c.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		records, summary, err := importTraces(t, Options{}, "in.json", input)
		if err == nil && (len(records) == 0 || len(records) != summary.Calls) {
			t.Errorf("%d records, and the summary is %+v", len(records), summary)
		}
	})
}

func TestATimeThatCannotBeReadIsCounted(t *testing.T) {
	records, summary, err := importTraces(t, Options{}, "in.json",
		`{"timestamp":"2026-01-31T17:00:00+0800","messages":`+oneCall+"}\n"+`{"timestamp":"01/02/2026","messages":`+oneCall+"}")
	if err != nil || records[0].Timestamp != 1769850000000 || records[1].Timestamp != 0 ||
		len(summary.Warnings) != 1 || !strings.Contains(summary.Warnings[0], "left out times") {
		t.Errorf("got %+v, %q, %v", records, summary.Warnings, err)
	}
}

func TestImportsNameAWrongEncoding(t *testing.T) {
	unmarked, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(oneCall)
	for _, text := range []string{unmarked, "\x1f\x8b\x08\x00", `{"name": "caf` + "\xe9" + `"}`} {
		_, _, tracesErr := importTraces(t, Options{}, "in.json", text)
		_, toolsErr := source.ReadForeign("in.json", strings.NewReader(text))
		if got := fmt.Sprint(tracesErr, toolsErr); strings.Count(got, "not UTF-8 text") != 2 {
			t.Errorf("%.20q: got %s", text, got)
		}
	}
}
