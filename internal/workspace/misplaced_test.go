package workspace_test

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestAFileOfRulesThatWouldNotBeReadStopsTheLoad(t *testing.T) {
	const (
		forbid = "// Why.\n@id(\"a\") forbid (\n  principal, action, resource);"
		match  = "match: {permission: write}\nrules: [{check: 'false'}]"
	)
	for _, c := range []struct{ name, text, fix string }{
		{"stop.cedar", forbid, "policies/stop.cedar"},
		{"policies/stop", forbid, "policies/stop.cedar"},
		{"policies/deep/stop.policy", "permit (principal, action, resource); forbid(principal, action, resource);", "policies/stop.cedar"},
		{"policies/stop.txt", forbid, "policies/stop.cedar"},
		{"Policies/stop.cedar", forbid, "policies/stop.cedar"},
		{"policy/stop.cedar", forbid, "policies/stop.cedar"},
		{"contracts/stop.cedar", forbid, "policies/stop.cedar"},
		{"policies/caps.yaml", match, "contracts/caps.yaml"},
		{"caps.yml", "x: 1\n---\n" + match, "contracts/caps.yaml"},
		{"contracts/caps", match, "contracts/caps.yaml"},
		{"contract/pay.json", `{"name": "pay", "permission": "write", "inputSchema": {}}`, "contracts/pay.yaml"},

		{"policies/stop.cedar", forbid, ""},
		{"policies/stop.cedar~", forbid, ""},
		{"policies/stop.cedar.tmp123", forbid, ""},
		{"policies/stop.bak", forbid, ""},
		{"policies/.drafts/stop", forbid, ""},
		{"policies/README.md", forbid, ""},
		{"pay.cedarschema --\n-- pay.cedar", forbid, ""},
		{"tests/plain.cedar", forbid, ""},
		{"suggested.cedar", "// forbid (principal, action, resource);\npermit (principal, action, resource);", ""},
		{"route.yaml", "match: {path: /}\nbackend: a", ""},
		{"production.yaml", "vars: {match: {a: 1}, permission: x}", ""},
	} {
		ws, problems := workspacetest.Try("-- " + c.name + " --\n" + c.text)
		if c.fix == "" && len(problems) > 0 {
			t.Errorf("%s: %v", c.name, problems)
		} else if c.fix != "" && (ws.Servable() || len(problems) != 1 || problems[0].File != c.name || !strings.Contains(problems[0].Fix, "move it to "+c.fix+";")) {
			t.Errorf("%s: got %+v, want a move to %s", c.name, problems, c.fix)
		}
	}
}
