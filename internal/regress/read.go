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
	settingKeys  = []string{"agent", "user", "context_tags", "system", "system_file", "now", "given", "history", "mocks", "approval", "stop_after"}
	questionKeys = slices.Concat([]string{"id", "ask", "tags", "expect"}, settingKeys)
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
		if r.Map(item, questionKeys...) && r.Require(item, "id", "ask") {
			r.questions = append(r.questions, r.question(item, defaults))
		}
	}
}

func (r *reader) question(n *source.Node, defaults Setting) *Question {
	q := &Question{
		ID: r.String(n.Get("id")), Pos: n.Pos, Tags: r.Strings(n.Get("tags")),
		Setting: r.setting(n, defaults), Expect: r.expect(n.Get("expect")),
	}
	if q.Turns, q.Expect.ByTurn = r.turns(n.Field("ask")); q.Expect.ByTurn == nil {
		r.Require(n, "expect")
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

// turns reads the user's turns and the expectations of each. expects is nil if no turn has any.
func (r *reader) turns(ask *source.Field) (turns []string, expects []Expect) {
	items := r.List(ask.Value)
	if len(items) == 0 {
		r.Fail(ask.Pos, "invalid-value", "ask is empty", "fill it in")
	}
	for i, n := range items {
		said := &source.Field{Name: ask.Name, Pos: n.Pos, Value: n}
		if n.Is(source.Map) && r.Map(n, "ask", "expect") && r.Require(n, "ask", "expect") {
			if expects == nil {
				expects = make([]Expect, len(items))
			}
			said, expects[i] = n.Field("ask"), r.expect(n.Get("expect"))
		} else if n.Is(source.Map) {
			continue
		}
		turns = append(turns, r.text(said))
	}
	return turns, expects
}

// setting returns s with the keys that n sets replaced.
func (r *reader) setting(n *source.Node, s Setting) Setting {
	text := func(into *string, n *source.Node) {
		if n != nil {
			*into = r.String(n)
		}
	}
	text(&s.System, n.Get("system"))
	if file := n.Get("system_file"); !file.Absent() && n.Get("system") != nil {
		r.Fail(file.Pos, "invalid-value", "system and system_file both give the system prompt", "keep one of them")
	} else if !file.Absent() {
		s.System = r.systemFile(file)
	}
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
	if history := n.Get("history"); history != nil {
		s.History = r.history(history)
	}
	if mocks := n.Get("mocks"); mocks != nil {
		s.Mocks = r.mocks(mocks)
	}
	if approval := n.Get("approval"); approval != nil {
		s.Approval = r.approval(approval)
	}
	s.Now = r.Time(n.Get("now"), s.Now)
	s.StopAfter = r.Int(n.Get("stop_after"), s.StopAfter, 0)
	return s
}

// text reads text that must not be empty if its key is there.
func (r *reader) text(field *source.Field) string {
	if field == nil {
		return ""
	}
	text := r.String(field.Value)
	if strings.TrimSpace(text) == "" && !field.Value.Is(source.Map) && !field.Value.Is(source.List) {
		r.Fail(field.Pos, "invalid-value", field.Name+" is empty", "fill it in")
	}
	return text
}

// texts reads one text or a list of them. It refuses an empty one, which every answer would contain.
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
