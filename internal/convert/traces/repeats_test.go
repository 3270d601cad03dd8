package traces

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

const (
	longID     = "call_0123456789ab"
	twoInOne   = oneCallBrief + "\n" + `1 b {} SUCCESS "ok"`
	twiceBrief = oneCallBrief + "\n" + oneCallBrief
)

func with(members, message string) string { return "{" + members + "," + message[1:] }

func request(user string, messages ...string) string {
	return `{"model":"m","messages":` + array(append([]string{`{"role":"user","content":"` + user + `"}`}, messages...)...) + "}\n"
}

func response(message string) string { return `{"choices":[{"message":` + message + "}]}\n" }

// ran is a tool's span, with an id such as "2" or, under a parent, "2<1".
func ran(ids, name string, second int, attributes string) string {
	id, parent, _ := strings.Cut(ids, "<")
	return fmt.Sprintf(`{"trace_id":"t","span_id":%q,"parent_id":%q,"start_time":%d,"end_time":%d,"attributes":{"gen_ai.tool.name":%q,%s}}`,
		id, parent, 1700000000+second, 1700000001+second, name, attributes)
}

const (
	whole = `"gen_ai.tool.call.arguments":{"n":1},"gen_ai.tool.call.result":"ok"`
	mcp   = `"mcp.method.name":"tools/call","mcp.session.id":"s","jsonrpc.request.id":"7"`
)

var (
	a1, a2      = ask("1", "a", `{"n":1}`), tell("1", "ok")
	b1, b2      = ask("2", "b", `{}`), tell("2", "ok")
	repeatCases = []traceCase{
		{"a line written twice", strings.Repeat(with(`"uuid":"u"`, a1)+a2, 2), oneCallBrief},
		{"a line written twice before its result", strings.Repeat(with(`"id":"m"`, a1), 2) + a2, oneCallBrief},
		{"the same call at another time", with(`"timestamp":1`, a1) + a2 + with(`"timestamp":2`, a1) + a2, twiceBrief},
		{"the same call with no sign of a copy", a1 + a2 + a1 + a2, twiceBrief},
		{"a message's id in two conversations", strings.Repeat(array(with(`"id":"m"`, a1), a2), 2), oneCallBrief + "\n2" + oneCallBrief[1:]},
		{"requests that repeat their history", request("hi") + request("hi", a1, a2) + request("hi", a1, a2, b1, b2), twoInOne},
		{"a request that makes a call again", request("hi", a1, a2) + request("hi", a1, a2, a1, a2), twiceBrief},
		{"requests of two users with one id", request("hi", a1, a2) + request("ho", a1, a2), oneCallBrief + "\n2" + oneCallBrief[1:]},
		{"requests with their responses", strings.NewReplacer(`"1"`, `"1`+longID+`"`, `"2"`, `"2`+longID+`"`).Replace(
			request("hi") + response(a1) + request("hi", a1, a2) + with(`"stop_reason":"tool_use"`, b1) + request("hi", a1, a2, b1, b2)), twoInOne},
		{"responses with a short id", response(b1) + response(b1), "1 b {} UNKNOWN\n2 b {} UNKNOWN"},
		{"nested spans", ran("2<1", "a", 0, whole) + ran("1", "a", 0, `"gen_ai.tool.call.id":"c"`), oneCallBrief},
		{"a client's and a server's spans", ran("1", "shop_a", 0, whole) + `{"trace_id":"t","span_id":"2","parent_id":"1","name":"POST"}` +
			ran("3<2", "a", 0, mcp) + ran("4<3", "a", 0, mcp), `1 shop_a {"n":1} SUCCESS "ok"`},
		{"the same in two traces", ran("1", "a", 0, mcp) + strings.Replace(ran("2", "a", 0, mcp+","+whole), `"t"`, `"u"`, 1), oneCallBrief},
		{"two instrumentations", ran("1", "a", 0, `"tool.id":"c"`) + ran("2", "a", 0, `"tool.id":"c",`+whole), oneCallBrief},
		{"spans that reuse an id", ran("1", "a", 0, `"tool.id":"c",`+whole) + ran("2", "a", 5, `"tool.id":"c",`+whole), twiceBrief},
		{"parallel spans", ran("1<0", "a", 0, whole) + ran("2<0", "a", 0, whole), twiceBrief},
		{"a tool that calls itself", ran("1", "a", 0, whole) + ran("2<1", "a", 0, `"tool_arguments":{"n":2}`), oneCallBrief + "\n" + `1 a {"n":2} UNKNOWN`},
		{"a tool that calls another", ran("1", "a", 0, whole) + ran("2<1", "do_a", 0, whole), oneCallBrief + "\n" + `1 do_a {"n":1} SUCCESS "ok"`},
		{"spans that are each other's parent", ran("1<2", "a", 0, whole) + ran("2<1", "a", 0, whole), oneCallBrief},
	}
)

func TestATraceMaySpanFiles(t *testing.T) {
	records, _, err := importTraces(t, Options{}, "client.json", ran("1", "a", 0, mcp), "server.json", ran("2<1", "a", 0, whole), "again.json", ran("1", "a", 0, mcp))
	if got := brief(records); err != nil || got != oneCallBrief {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	line := `{"messages":` + oneCall + "}"
	for cut := 1; cut < len(line); cut++ {
		for at, lines := range map[int][]string{2: {line, line[:cut], line}, 3: {line, line, line[:cut]}} {
			records, summary, err := importTraces(t, Options{}, "in.jsonl", strings.Join(lines, "\r\n"))
			want := []string{fmt.Sprintf("in.jsonl: left out lines that are cut short or are not JSON: 1, the first ending on line %d", at)}
			if err != nil || len(records) != 2 || !slices.Equal(summary.Warnings, want) {
				t.Fatalf("%s on line %d: %d records, %q, %v", line[:cut], at, len(records), summary.Warnings, err)
			}
		}
	}
	if records, _, err := importTraces(t, Options{}, "in.jsonl", line[20:]+"\n"+line); err != nil || len(records) != 1 {
		t.Errorf("a file that starts within a line gave %d records, %v", len(records), err)
	}
}

func TestTheSharedCasesGiveOneCall(t *testing.T) {
	for name, want := range map[string]string{
		"repeated-lines.jsonl": "300", "nested-tool-spans.json": "300", "wrapped-arguments.json": "900", "torn-line.jsonl": "300",
	} {
		got := brief(mustImport(t, string(testenv.ReadFile(t, testenv.Shared(t, "cases/"+name)))))
		if got != `1 refund {"amount":`+want+`} SUCCESS "done"` {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
