package diff

import (
	"regexp"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// other is a second tool, with more keys.
func other(keys string) string { return strings.Replace(otherTool, "read,", "read, "+keys+",", 1) }

func TestAcceptanceEndsWhenWhatItRestedOnIsLoosened(t *testing.T) {
	const (
		asks, open = "confirm: true\n", "confirm: false\n" // the widening of most rows
		capsOther  = `forbid (principal, action, resource == Tool::"other") when { principal.user.id == "" };`
		byGroup    = `permit (principal, action, resource in ToolGroup::"g");`
		partly     = permitAll + `forbid (principal, action, resource) when { resource in ToolGroup::"g" || principal.user.id == "" };`
		oldOnly    = permitAll + `forbid (principal, action, resource) when { resource.version.major == 1 || principal.user.id == "" };`
		capsS      = permitAll + `forbid (principal, action, resource) when { context has s && context.s == "x" };`
		needsS     = "{type: object, properties: {n: {type: integer}, s: {type: string}}, required: [n, s]}"
		unflagged  = "rules: [{check: '!has(facts.flag)'}]\n"
		afterOther = "rules: [{check: '\"other\" in called'}]\n"
		counted    = "totals: {t: {add: 1}}"
		pinned     = "agents: [{id: a, tools: [pay@1]}, {id: b, tools: [PIN]}]"
	)
	sameV2 := "-- contracts/v2.yaml --\n{name: pay, version: 2, description: Pays., permission: write, confirm: false, input_schema: " + needsS + "}\n"
	pin := func(tools string) string { return strings.Replace(pinned, "PIN", tools, 1) }
	for name, c := range map[string]struct{ base, accepted, later files }{
		"a new tool's forbid":  {files{}, files{more: otherTool, policies: permitAll + capsOther}, files{more: otherTool}},
		"a new tool's match":   {files{}, files{more: otherTool + "-- contracts/m.yaml --\n{match: {tools: other}, allowed_roles: [a]}"}, files{more: otherTool}},
		"a new tool's shadow":  {files{}, files{more: otherTool, settings: "rollouts: [{tool: other, shadow: true}]"}, files{more: otherTool}},
		"a new tool's budget":  {configured("agents: [{id: a}]"), files{more: otherTool, settings: "agents: [{id: a, budget: {max_calls: 1}}]"}, files{more: otherTool, settings: "agents: [{id: a}]"}},
		"a new agent's forbid": {configured("agents: [{id: a}]"), files{settings: "agents: [{id: a}, {id: b}]", policies: permitAll + capAt5}, configured("agents: [{id: a}, {id: b}]")},
		"a permit's group":     {files{more: other("groups: [g]"), policies: " "}, files{more: other("groups: [g]"), policies: byGroup}, files{more: other("groups: [g]"), policies: byGroup, keys: "groups: [g]"}},
		"a new version's rule": {
			files{settings: pin("")},
			files{settings: pin("pay@2"), more: strings.Replace(payV2, "write,", "write, rules: [{check: args.n < 5}],", 1)},
			files{settings: pin("pay@2"), more: payV2},
		},
		"a rule":         {keys(asks), keys(open + "rules: [{check: args.n < 5}]"), keys(open)},
		"a schema":       {keys(asks), files{keys: open, input: needsS}, keys(open)},
		"a mask":         {keys(asks), keys(open + "sensitive_fields: [s]"), keys(open)},
		"a pattern":      {keys(asks), keys(open + "output: {redact: [card, cn_id, us_ssn, secret, email]}"), keys(open)},
		"an approver":    {keys(asks), files{keys: "confirm: args.n > 5", settings: "approvals: {by: approver}"}, keys("confirm: args.n > 5")},
		"a session":      {keys(asks), files{keys: open, settings: "state: {session_ttl: 90d}"}, keys(open)},
		"a group":        {files{more: other("groups: [g]")}, files{keys: open + "groups: [g]", policies: partly, more: other("groups: [g]")}, files{keys: open, policies: partly, more: other("groups: [g]")}},
		"a version":      {files{input: needsS}, files{input: needsS, keys: open, policies: oldOnly}, files{input: needsS, keys: open, policies: oldOnly, more: sameV2}},
		"a required one": {files{input: needsS}, files{input: needsS, keys: open, policies: capsS}, files{keys: open, policies: capsS}},
		"a var": {
			files{keys: "rules: [{check: args.n < vars.v}]", settings: "vars: {v: 9}"},
			files{keys: open + "rules: [{check: args.n < vars.v}]", settings: "vars: {v: 1}"},
			files{keys: open + "rules: [{check: args.n < vars.v}]", settings: "vars: {v: 9}"},
		},
		"another's fact":    {files{keys: unflagged, more: otherTool}, files{keys: open + unflagged, more: other("remember: [{fact: flag, value: 'true'}]")}, files{keys: open + unflagged, more: otherTool}},
		"a new tool's fact": {keys(unflagged), files{keys: open + unflagged, more: other("remember: [{fact: flag, value: 'true'}]")}, keys(open + unflagged)},
		"another's total":   {files{keys: counted, more: otherTool}, files{keys: open + counted, more: other(counted)}, files{keys: open + counted, more: otherTool}},
		"a called tool":     {files{keys: afterOther, more: otherTool}, files{keys: open + afterOther, more: other("allowed_roles: [a]")}, files{keys: open + afterOther, more: otherTool}},
	} {
		t.Run(name, func(t *testing.T) {
			lock := between(t, c.base, c.accepted).Accept(&workspace.Lock{}, "agreed")
			if !between(t, c.base, withLock(c.accepted, lock)).OK() {
				t.Error("what was accepted fails")
			}
			if between(t, c.base, withLock(c.later, lock)).OK() {
				t.Error("the later edit passes")
			}
		})
	}
}

func TestAWideningKeepsItsIDWhenOtherThingsChange(t *testing.T) {
	const open = "confirm: false\n"
	base, head := files{more: otherTool}, files{keys: open, policies: permitAll + capAt5, more: otherTool}
	lock := between(t, base, head).Accept(&workspace.Lock{}, "agreed")
	for name, edit := range map[string]func(*files){
		"keys that decide nothing": func(f *files) { f.keys += "timeout: 3s\nfallback: Wait.\noutput: {max_rows: 1}" },
		"another widening":         func(f *files) { f.keys += "output: {injection: warn, redact: [card]}" },
		"a new argument": func(f *files) {
			f.input = "{type: object, properties: {n: {type: integer}, s: {type: string}, z: {}}, required: [n]}"
		},
		"another tool's checks": func(f *files) { f.more = other("allowed_roles: [a], totals: {t: {add: 1}}") },
		"another tool's forbid": func(f *files) { f.policies += `forbid (principal, action, resource == Tool::"other");` },
		"a renamed forbid":      func(f *files) { f.policies = `@id("cap") ` + capAt5 + permitAll },
		"settings":              func(f *files) { f.settings = "vars: {unused: 1}\nlimits: {user: 5}" },
	} {
		later := head
		edit(&later)
		if r := between(t, base, withLock(later, lock)); r.Summary.Accepted != 2 {
			t.Errorf("%s: %d changes are still accepted, want 2", name, r.Summary.Accepted)
		}
	}
}

func TestANewToolsAcceptanceEndsOnlyWithAnEditThatMayLoosenIt(t *testing.T) {
	const tool = `-- contracts/new.yaml --
name: new
version: 1
description: d
permission: write
input_schema: {properties: {n: {type: integer, description: a}, q: {type: string}, title: {const: {title: t}}}}
allowed_roles: [a, b]
rules: [{id: r, check: args.n < 5, fix: Less.}, {check: args.n > 0}]
derive: {d: {type: integer, value: args.n, fix: Count.}}
sql: {argument: q, tables: []}
rate_limit: 5
`
	base, head := files{}, files{more: tool}
	lock := between(t, base, head).Accept(&workspace.Lock{}, "agreed")
	for _, c := range []struct {
		from, to string
		stands   bool
	}{
		{"id: r", "id: renamed", true},
		{"Less.", "Fewer.", true},
		{"Count.", "Add.", true},
		{"args.n < 5", "'args.n<5 // few'", true},
		{"[a, b]", "[b, a]", true},
		{"description: d", "description: e", true},
		{"description: a", "description: b", true},
		{"name: new", "name: new\nmocks: [{result: 1}]\ntimeout: 3s\nfallback: Wait.\nx-note: a", true},
		{"name: new", "name: new\nconfirm: true\nidempotent: false\noutput: {injection: block}", true},
		{"args.n < 5", "args.n < 6", false},
		{", {check: args.n > 0}", "", false},
		{"title: t", "title: u", false},
		{", title: {const: {title: t}}", "", false},
		{", tables: []", "", false},
		{"rate_limit: 5", "", false},
		{"permission: write", "permission: read\nconfirm: true", false},
	} {
		later := files{more: strings.Replace(tool, c.from, c.to, 1)}
		if got := between(t, base, withLock(later, lock)).OK(); got != c.stands || later == head {
			t.Errorf("%q to %q: the acceptance stands: %t, want %t", c.from, c.to, got, c.stands)
		}
	}
}

func TestEveryEditThatFailsTheGateChangesANewToolsDigest(t *testing.T) {
	edit := regexp.MustCompile(`«([^|]*)\|([^»]*)»`)
	load := func(text string) *workspace.Workspace {
		return workspacetest.Load(t, edit.ReplaceAllString(text, "$1"))
	}
	base := load(everyKey)
	from, to := strings.Index(everyKey, "-- contracts/pay.yaml"), strings.Index(everyKey, "-- contracts/more.yaml")
	for _, at := range edit.FindAllStringSubmatchIndex(everyKey[:to], -1) {
		if at[0] < from {
			continue
		}
		head := load(everyKey[:at[0]] + everyKey[at[4]:at[5]] + everyKey[at[1]:])
		passes := compare(base, head).result().OK() && compare(head, base).result().OK()
		if !passes && contractDigest(base, base.Versions("pay")[0]) == contractDigest(head, head.Versions("pay")[0]) {
			t.Errorf("the same digest for %s", everyKey[strings.LastIndex(everyKey[:at[0]], "\n")+1:at[1]])
		}
	}
}
