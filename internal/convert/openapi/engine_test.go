package openapi_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// run makes a call through the engine, under one policy.
func (s served) run(t *testing.T, when, arguments string) *runtime.Answer {
	t.Helper()
	for name, text := range map[string]string{
		"policies/all.cedar": `@id("all") permit (principal, action, resource) when { ` + when + " };", "contracts/all.yaml": "{match: {tools: ['*']}, confirm: false}",
	} {
		if err := source.ReplaceFile(filepath.Join(s.Dir, name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	ws, problems := workspace.Load(s.Dir, nil)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	engine := runtime.New(ws, runtime.Options{Store: state.NewMemory(time.Now), Backend: s.pool})
	return engine.Run(t.Context(), &decide.Call{Caller: decide.Caller{Agent: "a"}, Tool: ws.Names()[0], Arguments: jsonvalue.Raw(arguments)})
}

func TestPoliciesSeeADefaultOnlyWhereTheServerAppliesIt(t *testing.T) {
	document := string(testenv.ReadFile(t, testenv.Shared(t, "cases/openapi-update-defaults.json")))
	for method, when := range map[string]string{"patch": "!(context has visibility)", "put": `context.visibility == "public"`} {
		answer := serve(t, strings.Replace(document, "patch", method, 1), nil, echo).run(t, when, `{"id":"1","title":"t"}`)
		if sent, _ := jsonvalue.Unquote(answer.Result); !strings.HasSuffix(sent, ` {"title":"t"}`) {
			t.Errorf("%s: %s %s, and the server got %s", method, answer.Code, answer.Message, sent)
		}
	}
}

func TestAPatchThatAnOlderReleaseImportedSendsNoDefault(t *testing.T) {
	s := serve(t, string(testenv.ReadFile(t, testenv.Shared(t, "cases/openapi-update-defaults.json"))), nil, echo)
	if err := source.ReplaceFile(filepath.Join(s.Dir, "contracts/update_page.yaml"), []byte(`{name: update_page, version: 1, description: d, permission: write,
  upstream: {name: api, method: PATCH, path: "/pages/{id}"}, input_schema: {properties: {id: {}, title: {}, archived: {default: false}}}}`)); err != nil {
		t.Fatal(err)
	}
	if sent, _ := jsonvalue.Unquote(s.run(t, "true", `{"id":"1","title":"t"}`).Result); !strings.HasSuffix(sent, ` {"title":"t"}`) {
		t.Errorf("the server got %s", sent)
	}
}

func TestAnImportedSchemaWithholdsOnlyAMissingResult(t *testing.T) {
	document := string(testenv.ReadFile(t, testenv.Shared(t, "cases/openapi-output-mismatch.json")))
	for body, want := range map[string]decide.Code{
		`{"created":"2026-01-31T09:00:00","remark":null}`: decide.OK, `{"remark":7}`: decide.OK, "": decide.OutputInvalid, "<html>Sign in</html>": decide.OutputInvalid,
	} {
		s := serve(t, document, nil, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		if answer := s.run(t, "true", `{"id":"1"}`); answer.Code != want || s.Tools[0].ShowsOutput() {
			t.Errorf("%s: got %s, want %s, and no schema for an MCP client to refuse it by", body, answer.Code, want)
		}
	}
}
