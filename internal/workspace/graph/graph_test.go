package graph_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// load makes the tools look and pay, each with more keys, and then more files.
func load(t *testing.T, look, pay, more string) (ws *workspace.Workspace, lookTool, payTool *graph.Tool) {
	t.Helper()
	const tool = "-- contracts/%s.yaml --\nname: %[1]s\nversion: 1\ndescription: d\npermission: read\n" +
		"input_schema: {properties: {id: {type: string}, n: {type: integer, default: 2}, pin: {type: integer}, l: {type: array}}}\n%s\n"
	ws = workspacetest.Load(t, fmt.Sprintf(tool+more, "look", look)+fmt.Sprintf(tool, "pay", pay))
	return ws, ws.Versions("look")[0], ws.Versions("pay")[0]
}

func rule(check string) string { return fmt.Sprintf("rules: [{check: %q}]\n", check) }

func TestAReadIsFollowedToTheField(t *testing.T) {
	const keyed = `{fact: f, key: args.id, value: '{"phone": result.user.phone, "open": result.open, "team": result.team}'}, ` +
		`{fact: copy, value: '{"of": facts.f[args.id]}'}`
	for check, want := range map[string]bool{
		`facts.f[args.id].phone == "1"`:                               true,
		`facts.f[args.id]["phone"].startsWith("1")`:                   true,
		`has(facts.f[args.id].phone)`:                                 true,
		`facts.f[args.id][args.id] == 1`:                              true,
		`size(facts.f[args.id]) > 1`:                                  true,
		`facts.f[args.id] == {}`:                                      true,
		`facts[args.id] == 1`:                                         true,
		`facts.f.exists(k, v, v.phone == "1")`:                        true,
		`cel.bind(o, facts.f[args.id], o.phone == "1")`:               true,
		`facts.f[?args.id].orValue({"phone": ""}).phone == "1"`:       true,
		`[facts.f[args.id]].filter(o, o.open)[0].phone == "1"`:        true,
		`facts.copy.of.phone == "1"`:                                  true,
		`facts.copy.of.open`:                                          false,
		`facts.f[args.id].open`:                                       false,
		`args.id in facts.f`:                                          false,
		`"f" in facts`:                                                false,
		`has(facts.copy.of)`:                                          false,
		`facts.f.exists(k, v, v.open)`:                                false,
		`facts.f[args.id].team.exists(m, m.phone == "1")`:             false,
		`cel.bind(o, facts.f[args.id], o.open)`:                       false,
		`[facts.f[args.id]].map(o, {"p": o.phone, "q": 1})[0].q == 1`: false,
		`[{"f": 1}].all(facts, facts.f == 1)`:                         false,
	} {
		ws, look, _ := load(t, "remember: ["+keyed+"]", rule(check), "")
		inFact, inResult := ws.Graph.ReadsFact("f", []string{"A1", "phone"}), ws.Graph.ReadsCall(look, graph.Result, []string{"user", "phone"})
		if inFact != want || inResult != want || ws.Graph.ReadsCall(look, graph.Result, []string{"user", "name"}) {
			t.Errorf("%s: reads the fact's field: %t, the result's: %t, want %t", check, inFact, inResult, want)
		}
	}
}

func TestEachKindOfCheckReadsAnArgument(t *testing.T) {
	const forbid = "-- policies/p.cedar --\nforbid (principal, action, resource == Tool::\"pay\") when { %s };\n"
	for _, c := range []struct {
		keys, policy string
		want         bool
	}{
		{"owner: args.id", "false", true},
		{"confirm: args.id == agent", "false", true},
		{"derive: {d: {type: string, value: args.id}}", "false", true},
		{"totals: {t: {add: 1, key: args.id}}", "false", true},
		{"error_when: result == args.id", "false", true},
		{"paths: [id]", "false", true},
		{"sql: {argument: id}", "false", true},
		{"", `context has id && context.id == "a"`, true},
		{"", "context.n > 1", false},
		{"mocks: [{when: args.id == agent, result: 1}]", "false", false},
		{"remember: [{fact: unread, value: args.id}]", "false", false},
	} {
		ws, _, pay := load(t, "", c.keys, fmt.Sprintf(forbid, c.policy))
		if got := ws.Graph.ReadsCall(pay, graph.Args, []string{"id"}); got != c.want {
			t.Errorf("%v: got %t", c, got)
		}
	}
}

func TestAFactThatIsMadeFromItselfIsFollowedToAnEnd(t *testing.T) {
	ws, look, _ := load(t, `remember: [{fact: f, value: 'has(facts.f) ? (args.n > 1 ? facts.f.a : facts.f.b) : result'}]`, rule("facts.f.x"), "")
	if !ws.Graph.ReadsCall(look, graph.Result, []string{"a", "b", "a", "x"}) {
		t.Error("a place that three calls lead to is not read")
	}
}

func TestWhatACallReadsOfOthersAndLeavesForThem(t *testing.T) {
	const policies = "-- policies/p.cedar --\npermit (principal, action, resource == Tool::\"pay\") when { principal.called.contains(\"look\") };\n"
	ws, look, pay := load(t, "remember: [{fact: f, value: vars.v}]", rule("facts.f == 1")+"totals: {t: {add: 1}}", policies)
	for want, got := range map[string]graph.Entries{
		"[facts.f called.look totals.t]":        ws.Graph.Reads(pay),
		"[facts.f called.look totals.t vars.v]": ws.Graph.DependsOn(pay),
		"[called.look facts.f]":                 ws.Graph.Stores(look),
		"[]":                                    ws.Graph.Reads(look),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestATotalAddsASensitiveField(t *testing.T) {
	const look = `sensitive_fields: [Salary]` + "\n" + `remember: [{fact: f, value: result}]`
	for add, want := range map[string]bool{
		"args.pin": true, "args[agent]": true, "facts.f.staff[0].salary * 2": true,
		"args.n": false, "args.l[0]": false, "facts.f.bonus": false, "has(args.pin) ? 1 : 0": false,
	} {
		if ws, _, _ := load(t, look, fmt.Sprintf("sensitive_fields: [pin]\ntotals: {t: {add: %q}}", add), ""); ws.Graph.AddsSensitive("t") != want {
			t.Errorf("%s: want %t", add, want)
		}
	}
}

func TestADefinitionChangesOnlyWithWhatItRestsOn(t *testing.T) {
	const (
		look = `remember: [{fact: f, value: '{"a": result.l.map(i, i.a), "b": result.b * vars.rate.b}'}]` + "\ntotals: {shared: {add: 1}}"
		pay  = "totals: {t: {add: facts.f.b + args.n}, shared: {add: 2}}"
		vars = "-- dogwood.yaml --\nvars: {rate: {b: 1, c: 5}}\n"
	)
	definitions := func(from, to string) (map[string]string, *workspace.Workspace) {
		edit := strings.NewReplacer(from, to).Replace
		ws, lookTool, payTool := load(t, edit(look), edit(pay), edit(vars))
		all := maps.Clone(ws.Graph.Definitions(lookTool))
		maps.Copy(all, ws.Graph.Definitions(payTool))
		return all, ws
	}
	then, _ := definitions("none", "")
	for _, c := range []struct{ from, to, stale, fields string }{
		{"result.b * vars", "(result.b)*vars", "", "map[a:true b:true]"},
		{"(i, i.a)", "(item, item.a)", "", "map[a:true b:true]"},
		{"c: 5", "c: 6", "", "map[a:true b:true]"},
		{`{"a"`, `{"new": result.new, "a"`, "facts.f", "map[a:true b:true new:false]"},
		{"i.a", "i.z", "facts.f", "map[a:false b:true]"},
		{"b: 1", "b: 2", "facts.f totals.t", "map[a:true b:false]"},
		{"fact: f,", "fact: f, when: result.ok,", "facts.f totals.t", "map[]"},
		{"add: 1", "add: 3", "totals.shared", "map[a:true b:true]"},
	} {
		_, ws := definitions(c.from, c.to)
		look, pay := ws.Versions("look")[0], ws.Versions("pay")[0]
		var stale []string
		for i, e := range []graph.Entry{{Variable: graph.Facts, Name: "f"}, {Variable: graph.Totals, Name: "t"}, {Variable: graph.Totals, Name: "shared"}} {
			if !ws.Graph.IsCurrent([]*graph.Tool{look, pay, pay}[i], e, then) {
				stale = append(stale, e.String())
			}
		}
		if fields := fmt.Sprint(ws.Graph.CurrentFields(look, "f", then)); strings.Join(stale, " ") != c.stale || fields != c.fields {
			t.Errorf("%v: got %v and %s", c, stale, fields)
		}
	}
}

// Stored logs hold these digests: those of format version 1, and then today's.
func TestStoredDigestsAreRecognised(t *testing.T) {
	const (
		look = `remember: [{fact: f, key: args.id, when: has(vars.v), value: 'result.l.map(i, i.a * args.n)'}, {fact: g, value: size(facts)}]`
		pay  = "totals: {t: {add: 'has(facts.g) ? facts.g + vars.v : args.n', scope: user, window: 1h}}"
	)
	for _, recorded := range []map[string]string{
		{"facts.f": "0d3e81f8cef2", "facts.g": "ce16736a871e", "totals.t": "08ec9ccf33e9"},
		{"facts.f": "856515944f99926a", "facts.g": "2c6bf8f3da4fabd6", "totals.t": "26337ff12748d2e9"},
	} {
		for value, want := range map[string]bool{"1": true, "2": false} {
			ws, lookTool, payTool := load(t, look, pay, "-- dogwood.yaml --\nvars: {v: "+value+"}\n")
			for e, tool := range map[graph.Entry]*graph.Tool{
				{Variable: graph.Facts, Name: "f"}: lookTool, {Variable: graph.Facts, Name: "g"}: lookTool, {Variable: graph.Totals, Name: "t"}: payTool,
			} {
				if ws.Graph.IsCurrent(tool, e, recorded) != want {
					t.Errorf("%s with v: %s is not current: %t; today's are %v", e, value, want, ws.Graph.Definitions(tool))
				}
			}
		}
	}
}

func TestAReadOfThePartsIsAReadOfTheirArguments(t *testing.T) {
	const keys = "paths: [id]\nsensitive_fields: [id]\n"
	ws, look, _ := load(t, keys+"result_rules: [{check: size(parts) == result}]\nremember: [{fact: f, value: size(parts)}]\ntotals: {own: {add: size(parts)}}",
		"totals: {other: {add: facts.f}}", "")
	if !ws.Graph.ResultChecksRead(look, graph.Args, []string{"id"}) {
		t.Error("the result rule does not read the path")
	}
	for _, total := range []string{"own", "other"} {
		if !ws.Graph.AddsSensitive(total) {
			t.Errorf("the total %s is not sensitive", total)
		}
	}
}
