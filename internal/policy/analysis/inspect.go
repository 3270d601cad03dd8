package analysis

import (
	"cmp"
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/policy"
)

// Inspection says how one policy was evaluated on one request. It explains a decision, and
// has no part in making it.
type Inspection struct {
	Policy  *policy.Policy
	Matched bool
	Errored bool       // Failed could not be evaluated
	Failed  *Condition // the first that did not hold; nil if the policy matched
	Values  []Reading  // what Failed read or, for a match, what all the conditions read

	otherTool, otherAgent bool
	misses                int
}

// Reading is a value that a condition read.
type Reading struct {
	Name    string   // as a policy writes it: context.totals.refunded
	Context []string // its path, if it is in context
	Text    string   // in Cedar's notation, and not masked; "" if it is absent
}

// Inspect explains each policy that can apply to a request, in file order.
func Inspect(program *policy.Program, r *policy.Request) []Inspection {
	var found []Inspection
	c := &call{program, r}
	outOfScope := func(clause policy.Clause) bool { return clause.IsScope() && c.truthOf(clause.Test) != policy.Always }
	for _, p := range program.Written() {
		if InScope(p, program) && !slices.ContainsFunc(p.Clauses, outOfScope) {
			found = append(found, c.inspect(p))
		}
	}
	return found
}

// InScope reports whether a policy is for every tool, or names a program's tool or one of its groups.
func InScope(p *policy.Policy, program *policy.Program) bool {
	tool := program.Entity("resource", "")
	return p.Reach.Targets == nil || slices.ContainsFunc(p.Reach.Targets, func(id types.EntityUID) bool { return id == tool.UID || tool.Parents.Contains(id) })
}

// ClosestPermits returns up to n permits that did not match: those for this tool
// first, then those for this agent, then by how many conditions failed.
func ClosestPermits(program *policy.Program, r *policy.Request, n int) []Inspection {
	var found []Inspection
	for _, p := range program.Written() {
		if !p.Forbid {
			if seen := (&call{program, r}).inspect(p); !seen.Matched && (!seen.otherTool || !seen.otherAgent) {
				found = append(found, seen)
			}
		}
	}
	if slices.ContainsFunc(found, func(i Inspection) bool { return !i.otherTool }) {
		found = slices.DeleteFunc(found, func(i Inspection) bool { return i.otherTool })
	}
	last := map[bool]int{true: 1}
	slices.SortStableFunc(found, func(a, b Inspection) int {
		return cmp.Or(last[a.otherAgent]-last[b.otherAgent], a.misses-b.misses)
	})
	return found[:min(n, len(found))]
}

func (c *call) inspect(p *policy.Policy) Inspection {
	seen := Inspection{Policy: p, otherTool: !InScope(p, c.program)}
	// A policy that the tool or the agent rules out is not evaluated, so it cannot fail.
	evaluated := slices.Contains(c.program.Policies(c.request.Agent), p)
	var read []*policy.Expr
	for _, clause := range p.Clauses {
		parts := conjuncts(p, clause.Test)
		if clause.Keyword == "unless" {
			parts = []*policy.Expr{clause.Test}
		}
		for _, part := range parts {
			got := c.truthOf(part)
			if got == wanted(clause) {
				if !clause.IsScope() && seen.Failed == nil {
					read = append(read, part)
				}
				continue
			}
			if seen.Failed == nil {
				at := part.Span
				if clause.Keyword == "unless" {
					at = clause.Span
				}
				seen.Failed, seen.Errored, read = new(conditionAt(p, at)), got == policy.Maybe && evaluated, []*policy.Expr{part}
			}
			if got != policy.Maybe { // An error after a failed `has` is not a second miss.
				seen.misses++
			}
			seen.otherAgent = seen.otherAgent || clause.Keyword == "principal"
		}
	}
	seen.Matched = seen.Failed == nil
	for _, part := range read {
		seen.Values = c.readings(p, part, seen.Values)
	}
	return seen
}

// conjuncts splits a && b && c.
func conjuncts(p *policy.Policy, e *policy.Expr) []*policy.Expr {
	if e.Op == policy.OpAnd && joins(p, e) {
		return append(conjuncts(p, e.Args[0]), conjuncts(p, e.Args[1])...)
	}
	return []*policy.Expr{e}
}

// readings adds the values that e reads from the request to a list, once each.
func (c *call) readings(p *policy.Policy, e *policy.Expr, list []Reading) []Reading {
	switch e.Op {
	case policy.OpHas:
		e = &policy.Expr{Op: policy.OpAccess, Name: e.Name, Args: e.Args}
	case policy.OpHasTag:
		e = &policy.Expr{Op: policy.OpGetTag, Args: e.Args}
	}
	var reading Reading
	switch root, path := e.Path(); {
	case root == "context":
		reading = Reading{Name: policy.PathText(root, path), Context: append([]string{}, path...)}
	case root != "":
		reading.Name = policy.PathText(root, path)
	case e.Op == policy.OpGetTag && e.Args[1].Op == policy.OpValue:
		reading.Name = "principal.getTag(" + p.Show(e.Args[1]) + ")"
	default:
		for _, arg := range e.Args {
			list = c.readings(p, arg, list)
		}
		return list
	}
	if slices.ContainsFunc(list, func(other Reading) bool { return other.Name == reading.Name }) {
		return list
	}
	if value := c.program.Evaluate(e, c.request); value != nil {
		reading.Text = string(value.MarshalCedar())
	}
	return append(list, reading)
}
