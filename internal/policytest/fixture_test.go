package policytest

import (
	"os"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

const (
	header    = "defaults: {agent: support, user: {id: u1, tenant: acme, roles: [customer]}}\ntests:\n"
	delivered = "given: {facts: {order: {A1: {status: delivered}}}}"
)

func shopText(tb testing.TB) string {
	tb.Helper()
	text, err := os.ReadFile("testdata/shop.txtar")
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func shop(tb testing.TB) *workspace.Workspace { return workspacetest.Load(tb, shopText(tb)) }

func parse(tb testing.TB, ws *workspace.Workspace, text string) *Suite {
	tb.Helper()
	suite, problems := Parse(ws, &source.File{Name: "t.yaml", Text: text})
	if len(problems) > 0 {
		tb.Fatalf("%v in\n%s", problems, text)
	}
	return suite
}

func mustPass(tb testing.TB, ws *workspace.Workspace, text string, options Options) *Result {
	tb.Helper()
	result := Run(tb.Context(), ws, parse(tb, ws, text), options)
	for _, verdict := range result.Tests {
		if verdict.Status != Pass {
			tb.Fatalf("%s, line %d: %s in\n%s", verdict.Name, verdict.Line, verdict.Message, text)
		}
	}
	return result
}
