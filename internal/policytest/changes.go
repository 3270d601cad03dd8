package policytest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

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
	if s.decision == nil { // A made-up call must first get past the rules.
		for _, rule := range s.tool.Rules {
			l.aroundExpression(nil, rule.Check)
		}
	}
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
		agents = append(agents, p.Reach.Agents...)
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
	comparands := analysis.Comparands(p)
	var limits []string // A limit may be in vars.
	for _, c := range comparands {
		if len(c.Path) > 2 && c.Path[1] == "vars" {
			limits = append(limits, literalsIn(jsonvalue.ValueAt(l.ws.Settings.Vars, c.Path[2:]))...)
		}
	}
	for _, c := range comparands {
		if len(c.Path) < 2 || c.Path[0] == "resource" {
			continue
		}
		derived := slices.IndexFunc(tool.Derive, func(d *contract.Derived) bool { return d.Name == c.Path[1] })
		texts := append([]string{c.Text}, limits...)
		switch {
		case c.Path[0] == "principal":
			l.around(c.Path[1:], c.Text)
		case c.Path[1] == contract.TotalsName:
			for _, text := range texts {
				l.around(c.Path[1:], text)
			}
		case derived >= 0:
			l.aroundExpression(texts, tool.Derive[derived].Value)
		case tool.SQL != nil && c.Path[1] == contract.TablesName:
			l.add(strings.TrimSuffix("SELECT 1 FROM "+c.Text, " FROM "), "args", tool.SQL.Argument)
		default:
			for _, text := range texts {
				l.around(append([]string{"args"}, c.Path[1:]...), text)
			}
		}
	}
}

// aroundExpression tries each literal of a contract's expression, and each of
// the arguments and vars that it reads, in each place that it reads.
func (l *changeList) aroundExpression(texts []string, e *expr.Expr) {
	texts = append(append(texts, ""), e.Literals()...)
	args, _ := jsonvalue.Parse(l.seed.step.Args)
	reads := e.ReadsFor(nil, expr.UseValue)
	for _, read := range reads {
		texts = append(texts, literalsIn(jsonvalue.ValueAt(jsonvalue.Object{"args": args, "vars": l.ws.Settings.Vars}[read.Variable], read.Fields()))...)
	}
	for _, fact := range l.ws.KeyedFacts {
		isRead := func(r expr.Read) bool { return r.Variable == "facts" && r.Needs([]string{fact}) }
		if entries, ok := l.seed.facts()[fact].(jsonvalue.Object); ok && slices.ContainsFunc(reads, isRead) {
			texts = append(texts, jsonvalue.Keys(entries)...)
		}
	}
	for _, read := range reads {
		for _, text := range texts {
			l.around(append([]string{read.Variable}, read.Fields()...), text)
		}
	}
}

// literalsIn returns a text or a number, or those in a list.
func literalsIn(value any) []string {
	var texts []string
	switch value := value.(type) {
	case string:
		texts = append(texts, value)
	case jsonvalue.Number:
		texts = append(texts, string(value))
	case []any:
		for _, item := range value {
			texts = append(texts, literalsIn(item)...)
		}
	}
	return texts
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
		l.aroundValue(path, jsonvalue.ValueAt(l.ws.Settings.Vars, path[1:]), text)
	case path[0] == "user" || path[0] == "tags":
		l.add(cmp.Or(text, "other"), path[:2]...)
		if path[0] == "tags" {
			l.add(nil, path[:2]...)
		}
	}
}

// aroundFact changes a field in a fact of the seed's session, or forgets the fact.
func (l *changeList) aroundFact(path []string, text string) {
	given := l.seed.facts()
	entries, _ := given[path[0]].(jsonvalue.Object)
	if !slices.Contains(l.ws.KeyedFacts, path[0]) {
		l.aroundValue(append([]string{"facts"}, path...), jsonvalue.ValueAt(given, path), text)
	} else {
		for _, key := range jsonvalue.Keys(entries) {
			within := slices.Concat(path[:1], []string{key}, path[1:])
			l.aroundValue(append([]string{"facts"}, within...), jsonvalue.ValueAt(given, within), text)
		}
	}
	if given[path[0]] != nil {
		l.add(nil, "facts", path[0])
	}
}

// aroundValue adds values of the type that a part has now.
func (l *changeList) aroundValue(path []string, now any, text string) {
	switch now := now.(type) {
	case string:
		l.add(cmp.Or(text, "other"), path...)
	case bool:
		l.add(!now, path...)
	case jsonvalue.Number:
		for _, value := range numbersAround(cmp.Or(text, string(now)), expr.TypeInteger) {
			l.add(value, path...)
		}
	}
}
