package regress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/regress/llm/llmtest"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

const shopFiles = `
-- contracts/shop.yaml --
name: look
version: 1
description: Finds where an order is.
permission: read
input_schema: {type: object, properties: {id: {type: string}, pin: {type: string}, tags: {type: array, items: {type: string}}, rows: {type: integer, default: 5}}, required: [id]}
sensitive_fields: [pin]
remember: [{fact: order, key: args.id, value: result.status}]
mocks: [{result: {status: shipped, pin: "4711"}}]
---
name: refund
version: 1
description: Gives money back.
permission: write
input_schema: {type: object, properties: {id: {type: string}, amount: {type: integer}}, required: [id]}
rules: [{check: args.id in facts.order, fix: Call look first.}]
mocks: [{result: refunded}]
---
{name: wipe, version: 1, description: Deletes all., permission: exec, input_schema: {type: object}}
-- policies/shop.cedar --
permit (principal, action, resource) unless { resource.name == "wipe" };
-- dogwood.yaml --
agents: [{id: support, tools: [look, refund]}]
`

var (
	providers = []string{settings.OpenAI, settings.OpenAIResponses, settings.Anthropic}

	look   = llmtest.Call("look", `{"id":"A1"}`)
	refund = llmtest.Call("refund", `{"id":"A1","amount":5}`)
	done   = llmtest.Say("It has shipped.")
)

// shop is a workspace on disk.
type shop struct {
	testing.TB
	dir string
}

// newShop makes a workspace whose questions are the items of a YAML list.
func newShop(tb testing.TB, questions ...string) *shop {
	s := &shop{tb, tb.TempDir()}
	if err := os.CopyFS(s.dir, workspacetest.Files(shopFiles)); err != nil {
		tb.Fatal(err)
	}
	s.write("questions/q.yaml", "defaults: {agent: support, user: {id: u1}, system: Be brief.}\nquestions:\n  - "+strings.Join(questions, "\n  - "))
	return s.withModels("{name: m, base_url: 'http://127.0.0.1:0'}")
}

func (s *shop) withModels(models ...string) *shop {
	s.write("models.yaml", "models: ["+strings.Join(models, ", ")+"]")
	return s
}

func (s *shop) asking(provider string, model func(llmtest.Seen) llm.Reply) *shop {
	return s.withModels(fmt.Sprintf("{name: m, provider: %s, base_url: %q}", provider, llmtest.Serve(s, model)))
}

func (s *shop) scripted(replies ...llm.Reply) *shop {
	return s.asking(settings.OpenAI, llmtest.Script(replies...))
}

func (s *shop) write(name, text string) {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		s.Fatal(err)
	}
}

func (s *shop) read(name string) string {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.Fatal(err)
	}
	return string(text)
}

// edit replaces texts in a file, given as old and new in turn.
func (s *shop) edit(name string, pairs ...string) {
	s.Helper()
	before := s.read(name)
	after := strings.NewReplacer(pairs...).Replace(before)
	if after == before {
		s.Fatalf("%s has no %q", name, pairs[0])
	}
	s.write(name, after)
}

func load(tb testing.TB, dir string, configs ...string) (*workspace.Workspace, []*Question) {
	tb.Helper()
	ws, problems := workspace.Load(dir, configs)
	if err := problems.Err(); err != nil {
		tb.Fatal(err)
	}
	questions, problems := Load(ws)
	if err := problems.Err(); err != nil {
		tb.Fatal(err)
	}
	return ws, questions
}

func (s *shop) try(options Options) (*Result, error) {
	s.Helper()
	ws, questions := load(s, s.dir, filepath.Join(s.dir, "models.yaml"))
	return Run(s.Context(), ws, questions, options)
}

func (s *shop) run(options Options) *Result {
	s.Helper()
	result, err := s.try(options)
	if err != nil {
		s.Fatal(err)
	}
	return result
}

// want checks the gate, and each question's "status" or "status: message".
func (s *shop) want(options Options, ok bool, outcomes ...string) *Result {
	s.Helper()
	result := s.run(options)
	var got []string
	for _, v := range result.Questions {
		got = append(got, strings.TrimSuffix(v.Status+": "+v.Message, ": "))
	}
	same(s, fmt.Sprintf("%t %q", result.OK(), got), fmt.Sprintf("%t %q", ok, outcomes))
	return result
}

func (s *shop) wantError(options Options, part string) {
	s.Helper()
	if result, err := s.try(options); result != nil || err == nil || !strings.Contains(err.Error(), part) {
		s.Errorf("got %v and %v, want only an error with %q", result, err, part)
	}
}

func same(tb testing.TB, got any, want string) {
	tb.Helper()
	if text := fmt.Sprint(got); text != want {
		tb.Errorf("got  %s\nwant %s", text, want)
	}
}

func pathOf(v Verdict) (steps []string) {
	for _, call := range v.Calls {
		steps = append(steps, fmt.Sprintf("%d:%s:%s", call.Step, call.Tool, call.Code))
	}
	return steps
}
