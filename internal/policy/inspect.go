package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/eval"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Condition is a part of a policy that is true or false.
type Condition struct {
	Text string // as written, on one line
	Pos  source.Position
}

func (p *Policy) conditionAt(at span) Condition {
	return Condition{Text: oneLine(at.text(p.Pos.File)), Pos: p.Pos.File.At(at.start)}
}

// oneLine drops the comments and line ends from Cedar text.
func oneLine(text string) string {
	var line strings.Builder
	end := 0
	for t := range scan(text) {
		if t.start > end {
			line.WriteByte(' ')
		}
		line.WriteString(t.text)
		end = t.span().end
	}
	return line.String()
}

// isScope reports whether the clause stands in the policy's parentheses.
func (c clause) isScope() bool { return c.keyword != "when" && c.keyword != "unless" }

// joins reports whether e is an && or || that the user wrote: `x has a.b` also parses as one.
func (p *Policy) joins(e *expr) bool {
	return (e.op == opAnd || e.op == opOr) && e.mark.text(p.Pos.File) == string(e.op)
}

// evalPart evaluates a part of a policy as it was written. It returns nil if that fails.
func (p *Program) evalPart(e *expr, r *Request) types.Value {
	var part plan
	part.needs.add(e)
	known, request, refusal := p.prepare(&part, r)
	if refusal != nil {
		return nil
	}
	e.walk(func(inner *expr) {
		if (inner.op == opAccess || inner.op == opHas) && inner.args[0].isVariable("resource") {
			known.resource.Attributes = types.NewRecord(types.RecordMap{
				"name": p.tool.attribute("name"), "permission": p.tool.attribute("permission"), "version": p.tool.attribute("version"),
			})
		}
	})
	value, ok := evaluate(e, eval.Env{
		Entities: known, Principal: request.Principal, Action: request.Action, Resource: request.Resource, Context: request.Context,
	})
	if !ok {
		return nil
	}
	return value
}

// truthOfPart is always, never, or maybe if the part cannot be evaluated.
func (p *Program) truthOfPart(e *expr, r *Request) truth {
	if holds, ok := p.evalPart(e, r).(types.Boolean); ok {
		return truthOf(bool(holds))
	}
	return maybe
}

// scopeAdmits reports whether a policy's scope takes in this tool and the request's agent.
func (p *Program) scopeAdmits(policy *Policy, r *Request) bool {
	return !slices.ContainsFunc(policy.clauses, func(c clause) bool { return c.isScope() && p.truthOfPart(c.test, r) != always })
}

// Inspection says how one policy met one request. It explains a decision, and
// has no part in making it.
type Inspection struct {
	Policy  *Policy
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
func (p *Program) Inspect(r *Request) []Inspection {
	var found []Inspection
	for _, policy := range p.compiler.policies {
		if p.scopeAdmits(policy, r) && p.reaches(policy) {
			found = append(found, p.inspect(policy, r))
		}
	}
	return found
}

// reaches is false for a policy whose conditions name other tools only.
func (p *Program) reaches(policy *Policy) bool {
	return slices.Contains(p.compiler.toolsOf(policy), p.tool)
}

// ClosestPermits returns up to n permits that did not match: those for this tool
// first, then those for this agent, then by how many conditions failed.
func (p *Program) ClosestPermits(r *Request, n int) []Inspection {
	var found []Inspection
	for _, policy := range p.compiler.policies {
		if !policy.Forbid {
			if seen := p.inspect(policy, r); !seen.Matched && (!seen.otherTool || !seen.otherAgent) {
				found = append(found, seen)
			}
		}
	}
	if slices.ContainsFunc(found, func(i Inspection) bool { return !i.otherTool }) {
		found = slices.DeleteFunc(found, func(i Inspection) bool { return i.otherTool })
	}
	slices.SortStableFunc(found, func(a, b Inspection) int {
		return cmp.Or(cmp.Compare(truthOf(a.otherAgent), truthOf(b.otherAgent)), cmp.Compare(a.misses, b.misses))
	})
	return found[:min(n, len(found))]
}

func (p *Program) inspect(policy *Policy, r *Request) Inspection {
	seen := Inspection{Policy: policy, otherTool: !p.reaches(policy)}
	var read []*expr
	for _, c := range policy.clauses {
		parts, want := policy.conjuncts(c.test), always
		if c.keyword == "unless" {
			parts, want = []*expr{c.test}, never
		}
		for _, part := range parts {
			got := p.truthOfPart(part, r)
			if got == want {
				if !c.isScope() && seen.Failed == nil {
					read = append(read, part)
				}
				continue
			}
			if seen.Failed == nil {
				at := part.span
				if c.keyword == "unless" {
					at = c.span
				}
				seen.Failed, seen.Errored, read = new(policy.conditionAt(at)), got == maybe, []*expr{part}
			}
			if got != maybe { // An error after a failed `has` is not a second miss.
				seen.misses++
			}
			seen.otherAgent = seen.otherAgent || c.keyword == "principal"
		}
	}
	seen.Matched = seen.Failed == nil
	for _, part := range read {
		seen.Values = p.readings(policy, part, r, seen.Values)
	}
	return seen
}

// conjuncts splits a && b && c.
func (p *Policy) conjuncts(e *expr) []*expr {
	if e.op == opAnd && p.joins(e) {
		return append(p.conjuncts(e.args[0]), p.conjuncts(e.args[1])...)
	}
	return []*expr{e}
}

// readings adds the values that e reads from the request to a list, once each.
func (p *Program) readings(policy *Policy, e *expr, r *Request, list []Reading) []Reading {
	switch e.op {
	case opHas:
		e = &expr{op: opAccess, name: e.name, args: e.args}
	case opHasTag:
		e = &expr{op: opGetTag, args: e.args}
	}
	var reading Reading
	switch root, path := e.path(); {
	case root == "context":
		reading = Reading{Name: pathText(root, path), Context: append([]string{}, path...)}
	case root != "":
		reading.Name = pathText(root, path)
	case e.op == opGetTag && e.args[1].op == opValue:
		reading.Name = "principal.getTag(" + policy.show(e.args[1]) + ")"
	default:
		for _, arg := range e.args {
			list = p.readings(policy, arg, r, list)
		}
		return list
	}
	if slices.ContainsFunc(list, func(other Reading) bool { return other.Name == reading.Name }) {
		return list
	}
	if value := p.evalPart(e, r); value != nil {
		reading.Text = string(value.MarshalCedar())
	}
	return append(list, reading)
}
