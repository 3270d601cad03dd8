package policy

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"
)

// reach is what a policy's text alone says about where it applies and what it
// looks at. It lets Compile skip most pairs of policy and tool, and share the rest.
type reach struct {
	targets   []types.EntityUID // the tools and groups outside which it is false; nil if unbounded
	agents    []string          // those that it names; it treats all others alike
	agentOnly bool              // its scope holds it to the agents that it names

	attributes []string // of context, that it mentions
	version    bool     // it looks at the tool's version
	perTool    bool     // it can tell apart tools that agree on those, permission and groups
}

func reachOf(p *Policy) reach {
	r := reach{targets: targetsOf(p.body)}
	if len(p.clauses) > 0 && p.clauses[0].keyword == "principal" {
		scope := p.clauses[0].test
		id, _ := scope.args[len(scope.args)-1].value.(types.EntityUID)
		r.agentOnly = id.Type == agentEntity
	}
	wholeContexts := 0
	p.body.walk(func(e *expr) {
		id, _ := e.value.(types.EntityUID)
		switch {
		case id.Type == agentEntity:
			r.agents = append(r.agents, string(id.ID))
		case id.Type == toolEntity || e.isResourceAttribute("name"):
			r.perTool = true
		case e.isResourceAttribute("version"):
			r.version = true
		case e.isVariable("context"):
			wholeContexts++
		case (e.op == opAccess || e.op == opHas) && e.args[0].isVariable("context"):
			wholeContexts--
			r.attributes = append(r.attributes, e.name)
		}
	})
	r.perTool = r.perTool || wholeContexts > 0
	slices.Sort(r.agents)
	r.agents = slices.Compact(r.agents)
	return r
}

// targetsOf returns tools and groups such that, for any other tool, the
// expression is false without reading the call. It returns nil if it knows of none.
func targetsOf(e *expr) []types.EntityUID {
	switch e.op {
	case opAnd:
		if left := targetsOf(e.args[0]); left != nil || !isScopeTest(e.args[0]) {
			return left
		}
		return targetsOf(e.args[1])
	case opOr:
		if left, right := targetsOf(e.args[0]), targetsOf(e.args[1]); left != nil && right != nil {
			return append(left, right...)
		}
	case opEqual, opIn, opIs, opContains:
		subject, literals := comparison(e)
		var targets []types.EntityUID
		for _, literal := range literals {
			id, _ := literal.value.(types.EntityUID)
			name, isString := literal.value.(types.String)
			switch {
			case subject.isVariable("resource") && (id.Type == toolEntity || id.Type == groupEntity && e.op != opEqual && e.op != opContains):
				targets = append(targets, id)
			case subject.isResourceAttribute("name") && isString && (e.op == opEqual || e.op == opContains):
				targets = append(targets, types.NewEntityUID(toolEntity, name))
			default:
				return nil
			}
		}
		return targets
	}
	return nil
}

// comparison splits x == a, a == x, x in [a, b] and [a, b].contains(x) into x and
// what it is compared with.
func comparison(e *expr) (subject *expr, others []*expr) {
	if len(e.args) != 2 {
		return nil, nil
	}
	subject, other := e.args[0], e.args[1]
	if e.op == opContains || subject.op == opValue && (e.op == opEqual || e.op == opNotEqual) {
		subject, other = other, subject
	}
	if other.op == opSet && e.op != opEqual && e.op != opNotEqual {
		return subject, other.args
	}
	return subject, []*expr{other}
}

// isScopeTest reports whether an expression only compares the request's entities
// with literals, which is the same for every tool's arguments and cannot fail.
func isScopeTest(e *expr) bool {
	switch e.op {
	case opValue:
		return true
	case opVariable:
		return e.name != "context"
	case opAnd, opOr, opNot, opEqual, opNotEqual, opIn, opIs, opSet, opContains:
		// From the right, where a long chain has its leaves.
		for _, arg := range slices.Backward(e.args) {
			if !isScopeTest(arg) {
				return false
			}
		}
		return true
	}
	return false
}
