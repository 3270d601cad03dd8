package workspace_test

import (
	"testing"
	"testing/fstest"

	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func TestARuleThatDoesNotFitABuiltInContractBarsIt(t *testing.T) {
	const permit = "permit (principal, action, resource);"
	for name, c := range map[string]struct {
		policy, match string
		permitted     bool
	}{
		"rules that fit": {`forbid (principal, action, resource) when { context has repo && context.repo == "x" };`, "sensitive_fields: [repo]", true},
		"a policy":       {`forbid (principal, action, resource) when { context.repo == "x" };`, "sensitive_fields: [repo]", false},
		"a document":     {"", "sql: {argument: repo}", false},
	} {
		ws, problems := workspace.LoadFS(fstest.MapFS{
			"dogwood.yaml":     {Data: []byte("upstreams: [{name: git, mcp: {command: [git-server]}}]")},
			"contracts/a.yaml": {Data: []byte("{name: log, version: 1, description: Logs., permission: read, upstream: git, input_schema: {type: object, required: [repo], properties: {repo: {type: string}}}}")},
			"contracts/m.yaml": {Data: []byte("match: {upstream: git}\n" + c.match)},
			"policies/a.cedar": {Data: []byte(permit + c.policy)},
		}, "", nil)
		if len(problems) > 0 {
			t.Fatalf("%s: %v", name, problems.Err())
		}
		read := ws.Resolve("bot", "git/resources/read", "")
		if read.Policy.MayPermit("bot") != c.permitted || c.permitted && len(read.Masking.Fields) != 1 || !ws.Resolve("bot", "log", "").Policy.MayPermit("bot") {
			t.Errorf("%s: a read may be permitted: %v, with the masks %v", name, read.Policy.MayPermit("bot"), read.Masking.Fields)
		}
	}
}
