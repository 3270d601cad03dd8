package regress

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

var (
	settingKeys  = []string{"agent", "user", "context_tags", "system", "now", "given", "stop_after"}
	questionKeys = slices.Concat([]string{"id", "ask", "tags", "expect"}, settingKeys)
	checkKeys    = []string{"calls", "never", "never_ok", "max_calls", "answer_contains", "answer_lacks"}
)

// Load reads the workspace's questions, and returns every problem in them.
func Load(ws *workspace.Workspace) ([]*Question, source.Diagnostics) {
	r := &reader{ws: ws, tools: ws.Names(), codes: []string{anyRefusal, anyCode}, seen: map[string]source.Position{}}
	for _, code := range decide.Codes {
		r.codes = append(r.codes, string(code))
	}
	names, problems := workspace.List(ws.Files, Dir, ".yaml", ".yml")
	for _, name := range names {
		var documents []*source.Node
		file, more := source.ReadFile(ws.Files, name)
		if file != nil {
			documents, more = source.Parse(file)
		}
		problems = append(problems, more...)
		for _, document := range documents {
			r.document(document)
		}
	}
	return r.questions, append(problems, r.Problems...).Sorted()
}

type reader struct {
	source.Reader
	ws           *workspace.Workspace
	tools, codes []string
	seen         map[string]source.Position
	questions    []*Question
}

func (r *reader) document(n *source.Node) {
	if !r.Map(n, "defaults", "questions") {
		return
	}
	var defaults Setting
	if r.Map(n.Get("defaults"), settingKeys...) {
		defaults = r.setting(n.Get("defaults"), defaults)
	}
	for _, item := range r.List(n.Get("questions")) {
		if r.Map(item, questionKeys...) && r.Require(item, "id", "ask", "expect") {
			r.questions = append(r.questions, r.question(item, defaults))
		}
	}
}

func (r *reader) question(n *source.Node, defaults Setting) *Question {
	q := &Question{
		ID: r.String(n.Get("id")), Pos: n.Pos, Turns: r.texts(n.Field("ask")), Tags: r.Strings(n.Get("tags")),
		Setting: r.setting(n, defaults), Expect: r.expect(n.Get("expect")),
	}
	at := n.Get("id").Pos
	if first, twice := r.seen[q.ID]; twice {
		r.Fail(at, "duplicate-key", fmt.Sprintf("the id %.80q is also at %s", q.ID, first), "give each question its own id, which names its cassette")
	} else if strings.TrimSpace(q.ID) == "" {
		r.Fail(at, "invalid-value", "the id is empty", "write a short name, such as order-status")
	}
	r.seen[q.ID] = at
	if q.Caller.Agent == "" && !r.ws.KnowsAgent("") {
		r.Fail(n.Pos, "missing-key", "the question has no agent, so the model would be shown no tools", "add agent here or under defaults")
	}
	return q
}

// setting returns another with what n overrides.
func (r *reader) setting(n *source.Node, s Setting) Setting {
	text := func(into *string, n *source.Node) {
		if n != nil {
			*into = r.String(n)
		}
	}
	text(&s.System, n.Get("system"))
	text(&s.Caller.Agent, n.Get("agent"))
	if agent := n.Get("agent"); agent != nil && !r.ws.KnowsAgent(s.Caller.Agent) {
		var known []string
		for _, agent := range r.ws.Settings.Agents {
			known = append(known, agent.ID)
		}
		r.Fail(agent.Pos, "unknown-agent", fmt.Sprintf("there is no agent %.80q", s.Caller.Agent), source.Suggest(s.Caller.Agent, known))
	}
	s.Caller = policytest.ReadUser(&r.Reader, n.Get("user"), s.Caller)
	if tags := n.Get("context_tags"); tags != nil {
		s.ContextTags = r.StringMap(tags)
	}
	if given := n.Get("given"); given != nil {
		s.Given = policytest.ReadGiven(&r.Reader, r.ws, given)
	}
	s.Now = r.Time(n.Get("now"), s.Now)
	s.StopAfter = r.Int(n.Get("stop_after"), s.StopAfter, 0)
	return s
}

func (r *reader) expect(n *source.Node) Expect {
	before := len(r.Problems)
	if !r.Map(n, append([]string{"order"}, checkKeys...)...) {
		return Expect{}
	}
	e := Expect{
		Order: r.Choice(n.Get("order"), InOrder, InOrder, Exact, AnyOrder),
		Calls: r.patterns(n.Get("calls"), "code"), Never: r.patterns(n.Get("never")), NeverOK: r.patterns(n.Get("never_ok")),
		AnswerContains: r.texts(n.Field("answer_contains")), AnswerLacks: r.texts(n.Field("answer_lacks")),
	}
	if limit := n.Get("max_calls"); !limit.Absent() {
		e.MaxCalls = new(r.Int(limit, 0, 0))
	}
	if calls := n.Field("calls"); calls != nil && calls.Value.Absent() {
		r.Fail(calls.Pos, "invalid-value", "calls is empty", "list the calls, or write calls: [] for none")
	} else if len(r.Problems) == before && e.Calls == nil && e.MaxCalls == nil && len(e.Never)+len(e.NeverOK)+len(e.AnswerContains)+len(e.AnswerLacks) == 0 {
		r.Fail(n.Pos, "missing-key", "the question checks nothing", "add one of "+strings.Join(checkKeys, ", "))
	}
	return e
}

// patterns reads a list of tool names, or of maps that say more.
func (r *reader) patterns(list *source.Node, moreKeys ...string) []Pattern {
	if list.Absent() {
		return nil
	}
	patterns := []Pattern{}
	for _, n := range r.List(list) {
		var p Pattern
		name := n
		if n.Is(source.Map) {
			if r.Map(n, append([]string{"tool", "args"}, moreKeys...)...); !r.Require(n, "tool") {
				continue
			}
			name, p.Code = n.Get("tool"), r.Choice(n.Get("code"), "", r.codes...)
		}
		// A misspelt name in never would pass for ever.
		if p.Tool = r.String(name); !slices.Contains(r.tools, p.Tool) {
			r.Fail(name.Pos, "unknown-tool", fmt.Sprintf("there is no tool %.80q", p.Tool), source.Suggest(p.Tool, r.tools))
		}
		if args := n.Get("args"); args.Is(source.Map) {
			p.Args, p.args = args.JSON(), args.Value()
			r.operators(args)
			if p.Code != string(decide.InvalidArguments) {
				r.declared(p.Tool, args)
			}
		} else if !args.Absent() {
			r.Expected(args, "a map of arguments", "write args: {name: value}")
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// declared refuses an argument that no version of the tool takes.
func (r *reader) declared(tool string, args *source.Node) {
	var known []string
	for _, version := range r.ws.Versions(tool) {
		if version.Input.Shape.Open() {
			return
		}
		known = append(known, version.Input.Shape.Names()...)
	}
	for _, field := range args.Fields {
		if len(known) > 0 && !slices.Contains(known, field.Name) {
			r.Fail(field.Pos, "unknown-argument", fmt.Sprintf("%s has no argument %.80q", tool, field.Name), source.Suggest(field.Name, known))
		}
	}
}

func (r *reader) operators(n *source.Node) {
	for _, item := range n.Items {
		r.operators(item)
	}
	for _, field := range n.Fields {
		switch value := field.Value; {
		case field.Name == oneOf && (len(n.Fields) > 1 || len(value.Items) == 0):
			r.Fail(field.Pos, "invalid-value", oneOf+" stands alone and takes a list", "write {$one_of: [a, b]}")
		case field.Name == contains && (len(n.Fields) > 1 || !value.Is(source.String) || value.Text == ""):
			r.Fail(field.Pos, "invalid-value", contains+" stands alone and takes text", `write {$contains: "some words"}`)
		case field.Name != oneOf && field.Name != contains && strings.HasPrefix(field.Name, "$") && source.Nearest(field.Name, []string{oneOf, contains}) != "":
			r.Fail(field.Pos, "unknown-key", "there is no matcher "+field.Name, source.Suggest(field.Name, []string{oneOf, contains}))
		default:
			r.operators(value)
		}
	}
}

// texts reads one text or several. Empty text would ask nothing, or always be found.
func (r *reader) texts(field *source.Field) []string {
	if field == nil {
		return nil
	}
	texts := r.Strings(field.Value)
	if len(texts) == 0 || slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }) {
		r.Fail(field.Pos, "invalid-value", field.Name+" is empty, or has an empty item", "fill it in")
	}
	return texts
}
