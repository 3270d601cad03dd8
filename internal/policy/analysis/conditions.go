// Package analysis answers questions about policies that deciding a call does not
// ask: what they mention, how a call met them, and how they could be mistyped.
package analysis

import (
	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Condition is a part of a policy that is true or false.
type Condition struct {
	Text string // as written, on one line
	Pos  source.Position
}

func conditionAt(p *policy.Policy, at policy.Span) Condition {
	return Condition{Text: policy.OneLine(at.Text(p.Pos.File)), Pos: p.Pos.File.At(at.Start)}
}

// Conditions returns the individual tests in a policy's when and unless clauses. It leaves out a literal true or
// false, which can come out only one way.
func Conditions(p *policy.Policy) []*policy.Expr {
	var found []*policy.Expr
	var visit func(*policy.Expr)
	visit = func(e *policy.Expr) {
		if branches(p, e) {
			for _, arg := range e.Args {
				visit(arg)
			}
		} else if e.Op != policy.OpValue {
			found = append(found, e)
		}
	}
	for _, c := range p.Clauses {
		if !c.IsScope() {
			visit(c.Test)
		}
	}
	return found
}

// joins reports whether e is an && or || that the user wrote: `x has a.b` also parses as one.
func joins(p *policy.Policy, e *policy.Expr) bool {
	return (e.Op == policy.OpAnd || e.Op == policy.OpOr) && e.Mark.Text(p.Pos.File) == string(e.Op)
}

// branches reports whether a boolean is made of other booleans.
func branches(p *policy.Policy, e *policy.Expr) bool {
	return joins(p, e) || e.Op == policy.OpNot || e.Op == policy.OpIf
}

// wanted is how a clause's test must come out for the policy to match.
func wanted(c policy.Clause) policy.Truth {
	if c.Keyword == "unless" {
		return policy.Never
	}
	return policy.Always
}

// call is one request, with the program of its tool.
type call struct {
	program *policy.Program
	request *policy.Request
}

// truthOf evaluates a part of a policy. It returns Maybe if that fails.
func (c *call) truthOf(e *policy.Expr) policy.Truth {
	switch c.program.Evaluate(e, c.request) {
	case types.True:
		return policy.Always
	case types.False:
		return policy.Never
	}
	return policy.Maybe
}
