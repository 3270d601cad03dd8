package diff

import (
	"regexp"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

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

func TestEveryEditThatFailsTheGateChangesTheFingerprint(t *testing.T) {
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
		if !passes && fingerprint(base.Versions("pay")[0]) == fingerprint(head.Versions("pay")[0]) {
			t.Errorf("the same fingerprint for %s", everyKey[strings.LastIndex(everyKey[:at[0]], "\n")+1:at[1]])
		}
	}
}
