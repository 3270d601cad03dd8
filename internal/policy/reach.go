package policy

import (
	"slices"

	"github.com/cedar-policy/cedar-go/types"
)

// Reach is what a policy's text alone says about where it applies and what it
// looks at. It lets Compile skip most pairs of policy and tool, and share the rest.
type Reach struct {
	Targets   []types.EntityUID // the policy is false for any tool outside these tools and groups; nil if unbounded
	Agents    []string          // the agents that it names; it treats all others alike
	AgentOnly bool              // its scope limits it to the agents that it names

	Attributes []string // the attributes of context that it mentions
	Version    bool     // it looks at the tool's version

	resourceAttributes []string // the attributes of resource that it reads
	// perTool means that it can tell apart tools that agree on their groups and on the attributes listed above.
	perTool bool
}

func reachOf(p *Policy) Reach {
	r := Reach{Targets: targetsOf(p.Body)}
	if len(p.Clauses) > 0 && p.Clauses[0].Keyword == "principal" {
		scope := p.Clauses[0].Test
		id, _ := scope.Args[len(scope.Args)-1].Value.(types.EntityUID)
		r.AgentOnly = id.Type == AgentEntity
	}
	wholeContexts := 0
	p.Body.Walk(func(e *Expr) {
		id, _ := e.Value.(types.EntityUID)
		switch {
		case id.Type == AgentEntity:
			r.Agents = append(r.Agents, string(id.ID))
		case id.Type == ToolEntity || e.isResourceAttribute("name"):
			r.perTool = true
		case e.Op == OpAccess && e.Args[0].IsVariable("resource"):
			r.resourceAttributes = append(r.resourceAttributes, e.Name)
		case e.IsVariable("context"):
			wholeContexts++
		case (e.Op == OpAccess || e.Op == OpHas) && e.Args[0].IsVariable("context"):
			wholeContexts--
			r.Attributes = append(r.Attributes, e.Name)
		}
	})
	r.perTool = r.perTool || wholeContexts > 0
	r.Version = slices.Contains(r.resourceAttributes, "version")
	slices.Sort(r.Agents)
	r.Agents = slices.Compact(r.Agents)
	return r
}

// targetsOf returns tools and groups such that, for any other tool, the
// expression is false without reading the call. It returns nil if it knows of none.
func targetsOf(e *Expr) []types.EntityUID {
	switch e.Op {
	case OpAnd:
		if left := targetsOf(e.Args[0]); left != nil || !isScopeTest(e.Args[0]) {
			return left
		}
		return targetsOf(e.Args[1])
	case OpOr:
		if left, right := targetsOf(e.Args[0]), targetsOf(e.Args[1]); left != nil && right != nil {
			return append(left, right...)
		}
	case OpEqual, OpIn, OpIs, OpContains:
		subject, literals := comparison(e)
		var targets []types.EntityUID
		for _, literal := range literals {
			id, _ := literal.Value.(types.EntityUID)
			name, isString := literal.Value.(types.String)
			switch {
			case subject.IsVariable("resource") && (id.Type == ToolEntity || id.Type == GroupEntity && e.Op != OpEqual && e.Op != OpContains):
				targets = append(targets, id)
			case subject.isResourceAttribute("name") && isString && (e.Op == OpEqual || e.Op == OpContains):
				targets = append(targets, types.NewEntityUID(ToolEntity, name))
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
func comparison(e *Expr) (subject *Expr, others []*Expr) {
	if len(e.Args) != 2 {
		return nil, nil
	}
	subject, other := e.Args[0], e.Args[1]
	if e.Op == OpContains || subject.Op == OpValue && (e.Op == OpEqual || e.Op == OpNotEqual) {
		subject, other = other, subject
	}
	if other.Op == OpSet && e.Op != OpEqual && e.Op != OpNotEqual {
		return subject, other.Args
	}
	return subject, []*Expr{other}
}

// isScopeTest reports whether an expression only compares the request's entities
// with literals, which is the same for every tool's arguments and cannot fail.
func isScopeTest(e *Expr) bool {
	switch e.Op {
	case OpValue:
		return true
	case OpVariable:
		return e.Name != "context"
	case OpAnd, OpOr, OpNot, OpEqual, OpNotEqual, OpIn, OpIs, OpSet, OpContains:
		// Start from the right. A long chain nests on the left, so this fails early without recursing through it.
		for _, arg := range slices.Backward(e.Args) {
			if !isScopeTest(arg) {
				return false
			}
		}
		return true
	}
	return false
}
