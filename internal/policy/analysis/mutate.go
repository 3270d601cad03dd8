package analysis

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// Mutation is a small change to a policy's text, of a kind that a person could make by mistake.
type Mutation struct {
	Policy *policy.Policy
	Change string // in words
	Pos    source.Position
	Text   string // the whole policy after the change; "" if it is dropped
}

// Mutations lists the changes to a policy. Some may not type-check.
func Mutations(p *policy.Policy) []Mutation {
	m := &mutator{Policy: p}
	m.found = append(m.found, Mutation{Policy: p, Change: "drop the policy", Pos: p.Pos})
	m.annotationsAndEffect()
	for _, c := range p.Clauses {
		switch {
		case c.Keyword == "action": // Dogwood has only one action, so its scope cannot be widened.
		case c.IsScope():
			m.add("widen the scope to any "+c.Keyword, edit{c.Span, c.Keyword})
		default:
			m.add("drop "+m.short(c.Span), edit{c.Span, ""})
			c.Test.Walk(m.operator)
		}
	}
	for _, e := range Conditions(p) {
		m.add("negate "+m.short(e.Span), edit{e.Span, "!(" + e.Span.Text(p.Pos.File) + ")"})
	}
	slices.SortStableFunc(m.found, func(a, b Mutation) int { return a.Pos.Line - b.Pos.Line })
	return m.found
}

type mutator struct {
	*policy.Policy
	found []Mutation
}

type edit struct {
	at   policy.Span
	text string
}

// add makes a mutation of edits that are given from the last in the file to the first.
func (m *mutator) add(change string, edits ...edit) {
	text := m.Text()
	for _, e := range edits {
		text = text[:e.at.Start-m.Span.Start] + e.text + text[e.at.End-m.Span.Start:]
	}
	m.found = append(m.found, Mutation{Policy: m.Policy, Change: change, Pos: m.Pos.File.At(edits[0].at.Start), Text: text})
}

func (m *mutator) short(at policy.Span) string {
	return wording.Clip(policy.OneLine(at.Text(m.Pos.File)), 80)
}

func (m *mutator) annotationsAndEffect() {
	if !m.Forbid {
		m.add("change permit to forbid", edit{m.EffectSpan, "forbid"})
		return
	}
	swap := []edit{{m.EffectSpan, "permit"}}
	if m.Confirm {
		drop := edit{m.ConfirmSpan, ""}
		m.add("drop @confirm", drop)
		swap = append(swap, drop)
	}
	m.add("change forbid to permit", swap...)
}

// otherSide gives, for each ordering, the one that differs from it only at the boundary.
var otherSide = map[string]string{
	"<": "<=", "<=": "<", ">": ">=", ">=": ">",
	"lessThan": "lessThanOrEqual", "lessThanOrEqual": "lessThan",
	"greaterThan": "greaterThanOrEqual", "greaterThanOrEqual": "greaterThan",
}

func (m *mutator) operator(e *policy.Expr) {
	written := e.Mark.Text(m.Pos.File)
	swap := func(to string) {
		m.add(fmt.Sprintf("change %s to %s in %s", written, to, m.short(e.Span)), edit{e.Mark, to})
	}
	switch {
	case joins(m.Policy, e):
		swap(map[policy.Op]string{policy.OpAnd: "||", policy.OpOr: "&&"}[e.Op])
		left, right := e.Args[0], e.Args[1]
		if left.Op != e.Op || !joins(m.Policy, left) { // A chain loses one operand at a time.
			m.add("drop "+m.short(left.Span), edit{policy.Span{Start: left.Span.Start, End: right.Span.Start}, ""})
		}
		m.add("drop "+m.short(right.Span), edit{policy.Span{Start: left.Span.End, End: right.Span.End}, ""})
		m.found[len(m.found)-1].Pos = m.Pos.File.At(right.Span.Start)
	case e.Op == policy.OpCall && otherSide[e.Name] != "":
		swap(otherSide[e.Name])
	case otherSide[string(e.Op)] != "":
		swap(otherSide[written])
		m.moveLiteral(e)
	}
}

// moveLiteral shifts a whole-number limit by one, in the opposite direction to the mutation of its operator. For x
// <= 5, that mutation gives x < 5, and this one gives x <= 6.
func (m *mutator) moveLiteral(e *policy.Expr) {
	for side, arg := range e.Args {
		limit, ok := arg.Value.(types.Long)
		if !ok || limit == math.MaxInt64 || limit == math.MinInt64 {
			continue
		}
		moved := limit - 1
		if (e.Op == policy.OpLessOrEqual || e.Op == policy.OpGreater) == (side == 1) {
			moved = limit + 1
		}
		m.add(fmt.Sprintf("change %d to %d in %s", limit, moved, m.short(e.Span)), edit{arg.Span, strconv.FormatInt(int64(moved), 10)})
	}
}
