package policytest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// changeList gathers the changes that are worth trying on calls of one tool.
type changeList struct {
	ws      *workspace.Workspace
	seed    seed
	changes []change
	seen    map[string]bool
}

// changesFor lists the changes to try on a seed. It takes values from the mutated policy or term first. It then
// takes them from the tool's other policies, because those may refuse the call before the mutant matters.
func (r *runner) changesFor(t *trial, s seed) []change {
	l := &changeList{ws: r.ws, seed: s, seen: map[string]bool{}}
	if s.decision == nil { // A made-up call must first get past the rules.
		for _, rule := range s.tool.Rules {
			l.aroundExpression(nil, rule.Check)
		}
	}
	if t.term != nil {
		l.aroundTerm(t.term)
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

func (l *changeList) aroundTerm(t *term) {
	tool := l.seed.tool
	if t.stores.Variable == graph.Totals { // Its limit may be in a policy for any tool that has it.
		for _, p := range l.ws.Policies.Policies {
			if slices.ContainsFunc(analysis.Comparands(p), func(c analysis.Comparand) bool { return slices.Contains(c.Path, t.stores.Name) }) {
				l.aroundPolicy(p)
			}
		}
		l.changes = slices.DeleteFunc(l.changes, func(c change) bool { return c.path[0] != contract.TotalsName })
		maps.DeleteFunc(l.seen, func(key string, _ bool) bool { return !strings.HasPrefix(key, contract.TotalsName) })
	}
	if t.kind == KindRoles || t.kind == KindOwner || t.kind == KindTenant {
		l.add(another(l.seed.step.Caller.User), "user", "id")
		l.add(another(l.seed.step.Caller.Tenant), "user", "tenant")
		roles := append([]string{""}, tool.AllowedRoles...)
		for _, ownership := range []*contract.Ownership{tool.Owner, tool.Tenant} {
			roles = append(roles, cmp.Or(ownership, &contract.Ownership{}).ExceptRoles...)
		}
		for _, role := range roles {
			l.add(role, "roles")
		}
	}
	for _, e := range t.values {
		if e != nil {
			l.aroundExpression([]string{l.seed.step.Caller.User, l.seed.step.Caller.Tenant, "2"}, e)
		}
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
	l.aroundParts(comparands)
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

// aroundExpression adds changes that put candidate values in each place that a contract's expression reads. The
// candidates are the expression's literals, and the current values of the arguments and vars that it reads.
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
