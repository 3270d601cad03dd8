package policytest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// change sets one part of a call. Its path starts with args, totals, facts,
// called, agent, user, tags, vars or now; a nil value removes the part.
type change struct {
	path  []string
	value any
}

func (c change) conflicts(other change) bool { return slices.Equal(c.path, other.path) }

// vary returns a seed, with changes, as a test whose last step expects nothing yet.
func (r *runner) vary(s seed, changes []change) *Test {
	step := *s.step
	step.Want, step.Result, step.Error = Want{}, nil, ""
	for _, c := range changes {
		step.apply(c, s.tool)
	}
	return &Test{Steps: append(slices.Clip(s.before), &step)}
}

func (s *Step) apply(c change, tool *workspace.Tool) {
	text, _ := c.value.(string)
	switch rest := c.path[1:]; c.path[0] {
	case "args":
		args, _ := jsonvalue.Parse(s.Args)
		s.Args = jsonvalue.Encode(withValue(args, rest, c.value))
	case "totals":
		s.Given.Totals = withValue(s.Given.Totals, rest, s.totalBefore(tool, rest[0], c.value))
	case "facts":
		s.Given.Facts = withValue(s.Given.Facts, rest, c.value)
	case "vars":
		s.Vars = withValue(s.Vars, rest, c.value)
	case "called":
		s.Given.Called = toggled(s.Given.Called, text)
	case "agent":
		s.Caller.Agent = text
	case "now":
		s.Now, _ = source.ParseTime(text)
	case "tags":
		tags := map[string]string{rest[0]: text}
		for name, value := range s.Tags {
			tags[name] = cmp.Or(tags[name], value)
		}
		if s.Tags = tags; c.value == nil {
			delete(tags, rest[0])
		}
	case "user":
		switch rest[0] {
		case "id":
			s.Caller.User = text
		case "tenant":
			s.Caller.Tenant = text
		default:
			s.Caller.Roles = toggled(s.Caller.Roles, text)
		}
	}
}

// totalBefore returns what must be given for a total to come to sum with this call.
func (s *Step) totalBefore(tool *workspace.Tool, name string, sum any) any {
	total := tool.Totals[slices.IndexFunc(tool.Totals, func(t *contract.Total) bool { return t.Name == name })]
	args, _ := jsonvalue.Parse(s.Args)
	scope := &contract.Scope{Shape: tool.Input.Shape, User: s.Caller.User, Facts: func() *contract.Facts { return &contract.Facts{Values: s.Given.Facts} }}
	scope.Args, _ = args.(jsonvalue.Object)
	addend, _ := total.Addend(scope)
	before := jsonvalue.Number(decimal.Max(decimal.Zero, jsonvalue.Decimal(sum.(jsonvalue.Number)).Sub(addend)).String())
	if total.Key == nil {
		return before
	}
	key, _ := total.Key.Text(scope)
	return jsonvalue.Object{key: before}
}

func withValue(object any, path []string, value any) jsonvalue.Object {
	fields, _ := object.(jsonvalue.Object)
	changed := jsonvalue.Object{}
	maps.Copy(changed, fields)
	if changed[path[0]] = value; len(path) > 1 {
		changed[path[0]] = withValue(fields[path[0]], path[1:], value)
	} else if value == nil {
		delete(changed, path[0])
	}
	return changed
}

func toggled(set []string, item string) []string {
	if at := slices.Index(set, item); at >= 0 {
		return slices.Delete(slices.Clone(set), at, at+1)
	}
	return append(slices.Clip(set), item)
}

// changeList gathers the changes that are worth trying on calls of one tool.
type changeList struct {
	ws      *workspace.Workspace
	seed    seed
	changes []change
	seen    map[string]bool
}

// changesFor takes values from the mutated policy or rule first, and then from
// the tool's other policies, which may stand in the way.
func (r *runner) changesFor(t *trial, s seed) []change {
	l := &changeList{ws: r.ws, seed: s, seen: map[string]bool{}}
	if t.rule != nil {
		l.aroundExpression(nil, t.rule.Check)
	} else {
		l.aroundPolicy(t.policy)
	}
	agents := []string{"other"}
	for _, agent := range r.ws.Settings.Agents {
		agents = append(agents, agent.ID)
	}
	for _, p := range r.ws.Policies.Policies {
		agents = append(agents, p.Agents()...)
	}
	agents = slices.DeleteFunc(agents, func(agent string) bool { return r.ws.Served(agent, s.tool.Name) == nil })
	slices.Sort(agents)
	agents = slices.Compact(agents)
	for _, agent := range agents {
		l.add(agent, "agent")
	}
	for _, agent := range agents {
		for _, p := range s.tool.Policy.Policies(agent) {
			l.aroundPolicy(p)
		}
	}
	for _, role := range s.tool.AllowedRoles {
		l.add(role, "user", "roles")
	}
	return l.changes
}

func (l *changeList) add(value any, path ...string) {
	if key := strings.Join(path, ".") + string(jsonvalue.Encode(value)); !l.seen[key] {
		l.seen[key], l.changes = true, append(l.changes, change{path, value})
	}
}

func (l *changeList) aroundPolicy(p *policy.Policy) {
	tool := l.seed.tool
	for _, c := range p.Comparands() {
		if len(c.Path) < 2 || c.Path[0] == "resource" {
			continue
		}
		derived := slices.IndexFunc(tool.Derive, func(d *contract.Derived) bool { return d.Name == c.Path[1] })
		switch {
		case c.Path[0] == "principal" || c.Path[1] == contract.TotalsName:
			l.around(c.Path[1:], c.Text)
		case derived >= 0:
			l.aroundExpression([]string{c.Text}, tool.Derive[derived].Value)
		default:
			l.around(append([]string{"args"}, c.Path[1:]...), c.Text)
		}
	}
}

var celLiteral = regexp.MustCompile(`"([^"\\]*)"|'([^'\\]*)'|\b(\d+(?:\.\d+)?)`)

// aroundExpression tries each literal of a contract's expression, and each of
// the call's own values that it reads, in each place that it reads.
func (l *changeList) aroundExpression(texts []string, e *contract.Expr) {
	texts = append(texts, "")
	for _, found := range celLiteral.FindAllStringSubmatch(e.Source, -1) {
		texts = append(texts, found[1]+found[2]+found[3])
	}
	args, _ := jsonvalue.Parse(l.seed.step.Args)
	for _, read := range e.Reads {
		switch value := contract.ValueAt(args, read.Fields).(type) {
		case string:
			texts = append(texts, value)
		case jsonvalue.Number:
			texts = append(texts, string(value))
		}
	}
	for _, read := range e.Reads {
		for _, text := range texts {
			l.around(append([]string{read.Variable}, read.Fields...), text)
		}
	}
}

// around adds values for a part of the call on both sides of a literal.
func (l *changeList) around(path []string, text string) {
	tool := l.seed.tool
	switch {
	case path[0] == "now":
		moment, err := source.ParseTime(text)
		for _, offset := range []time.Duration{-time.Millisecond, 0, time.Millisecond} {
			if since, notDuration := source.ParseDuration(text); notDuration == nil {
				moment, err = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC).Add(since), nil
			}
			if err == nil {
				l.add(moment.Add(offset).Format(time.RFC3339Nano), path[0])
			}
		}
	case path[0] == "called":
		if l.ws.Versions(text) != nil {
			l.add(text, path[0])
		}
	case len(path) < 2:
	case path[0] == "args":
		shape := tool.Input.Shape
		for _, name := range path[1:] {
			if shape = shape.Properties[name]; shape == nil {
				return
			}
		}
		for _, value := range append(valuesAround(shape, text), nil) {
			l.add(value, path...)
		}
	case path[0] == contract.TotalsName:
		if at := slices.IndexFunc(tool.Totals, func(t *contract.Total) bool { return t.Name == path[1] }); at >= 0 {
			for _, value := range numbersAround(text, tool.Totals[at].Type) {
				l.add(value, path[:2]...)
			}
		}
	case path[0] == "facts":
		l.aroundFact(path[1:], text)
	case path[0] == "vars":
		l.aroundValue(path, contract.ValueAt(l.ws.Settings.Vars, path[1:]), text)
	case path[0] == "user" || path[0] == "tags":
		l.add(cmp.Or(text, "other"), path[:2]...)
		if path[0] == "tags" {
			l.add(nil, path[:2]...)
		}
	}
}

// aroundFact changes a field in a fact that the seed was given, or forgets the fact.
func (l *changeList) aroundFact(path []string, text string) {
	given := l.seed.step.Given.Facts
	entries, _ := given[path[0]].(jsonvalue.Object)
	if !slices.Contains(l.ws.KeyedFacts, path[0]) {
		l.aroundValue(append([]string{"facts"}, path...), contract.ValueAt(given, path), text)
	} else {
		for _, key := range jsonvalue.Keys(entries) {
			within := slices.Concat(path[:1], []string{key}, path[1:])
			l.aroundValue(append([]string{"facts"}, within...), contract.ValueAt(given, within), text)
		}
	}
	l.add(nil, "facts", path[0])
}

// aroundValue adds values of the type that a part has now.
func (l *changeList) aroundValue(path []string, now any, text string) {
	switch now := now.(type) {
	case string:
		l.add(cmp.Or(text, "other"), path...)
	case bool:
		l.add(!now, path...)
	case jsonvalue.Number:
		for _, value := range numbersAround(cmp.Or(text, string(now)), contract.TypeInteger) {
			l.add(value, path...)
		}
	}
}

// madeUpCall is a call that fits a tool's schema, roles and ownership, as far as that can be guessed.
func (r *runner) madeUpCall(tool *workspace.Tool) *Step {
	step := &Step{Tool: tool.Name, Setting: Setting{Caller: runtime.Caller{Agent: r.tests[0].Steps[0].Caller.Agent, User: "u1", Tenant: "t1"}}}
	step.Caller.Roles = tool.AllowedRoles[:min(1, len(tool.AllowedRoles))]
	for _, agent := range r.ws.Settings.Agents {
		if r.ws.Served(step.Caller.Agent, tool.Name) == nil {
			step.Caller.Agent = agent.ID
		}
	}
	if len(r.ws.Versions(tool.Name)) > 1 {
		step.Version = contract.Pin{Version: tool.Version, Parts: 3}
	}
	args := example(tool.Input.Shape, 0)
	for id, ownership := range map[string]*contract.Ownership{step.Caller.User: tool.Owner, step.Caller.Tenant: tool.Tenant} {
		if ownership != nil && ownership.Value.Argument() != nil {
			args = withValue(args, ownership.Value.Argument(), id)
		}
	}
	if tool.SQL != nil {
		args = withValue(args, []string{tool.SQL.Argument}, "SELECT 1")
	}
	if step.Args = jsonvalue.Encode(args); tool.Idempotent {
		step.RequestID = "r1"
	}
	return step
}
