package policy

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Mutation is a small change to a policy's text, of a kind that a person could make by mistake.
type Mutation struct {
	Policy *Policy
	Change string // in words
	Pos    source.Position
	Text   string // the whole policy after the change; "" if it is dropped
}

// Mutations lists the changes to a policy. Some may not type-check.
func (p *Policy) Mutations() []Mutation {
	m := &mutator{Policy: p}
	m.found = append(m.found, Mutation{Policy: p, Change: "drop the policy", Pos: p.Pos})
	m.annotationsAndEffect()
	for _, c := range p.clauses {
		switch {
		case c.keyword == "action": // There is only one.
		case c.isScope():
			m.add("widen the scope to any "+c.keyword, edit{c.span, c.keyword})
		default:
			m.add("drop "+m.short(c.span), edit{c.span, ""})
			c.test.walk(m.operator)
		}
	}
	for _, e := range p.leaves() {
		m.add("negate "+m.short(e.span), edit{e.span, "!(" + e.span.text(p.Pos.File) + ")"})
	}
	slices.SortStableFunc(m.found, func(a, b Mutation) int { return a.Pos.Line - b.Pos.Line })
	return m.found
}

// ConditionCount returns how many tests the policy joins.
func (p *Policy) ConditionCount() int { return len(p.leaves()) }

type mutator struct {
	*Policy
	found []Mutation
}

type edit struct {
	at   span
	text string
}

// add makes a mutation of edits that are given from the last in the file to the first.
func (m *mutator) add(change string, edits ...edit) {
	text := m.Text()
	for _, e := range edits {
		text = text[:e.at.start-m.span.start] + e.text + text[e.at.end-m.span.start:]
	}
	m.found = append(m.found, Mutation{Policy: m.Policy, Change: change, Pos: m.Pos.File.At(edits[0].at.start), Text: text})
}

func (m *mutator) short(at span) string { return clip(oneLine(at.text(m.Pos.File))) }

func (m *mutator) annotationsAndEffect() {
	if !m.Forbid {
		m.add("change permit to forbid", edit{m.effect, "forbid"})
		return
	}
	swap := []edit{{m.effect, "permit"}}
	if m.Confirm {
		drop := edit{m.confirmSpan(), ""}
		m.add("drop @confirm", drop)
		swap = append(swap, drop)
	}
	m.add("change forbid to permit", swap...)
}

// confirmSpan runs from @confirm to the annotation or effect after it.
func (m *mutator) confirmSpan() span {
	tokens := slices.Collect(scan(span{m.span.start, m.effect.end}.text(m.Pos.File)))
	name := slices.IndexFunc(tokens, func(t token) bool { return t.text == "confirm" })
	next := name + 1
	if tokens[next].text == "(" {
		next += len(`(")`)
	}
	return span{m.span.start + tokens[name-1].start, m.span.start + tokens[next].start}
}

// otherSide gives, for each ordering, the one that differs from it only at the boundary.
var otherSide = map[string]string{
	"<": "<=", "<=": "<", ">": ">=", ">=": ">",
	"lessThan": "lessThanOrEqual", "lessThanOrEqual": "lessThan",
	"greaterThan": "greaterThanOrEqual", "greaterThanOrEqual": "greaterThan",
}

func (m *mutator) operator(e *expr) {
	written := e.mark.text(m.Pos.File)
	swap := func(to string) {
		m.add(fmt.Sprintf("change %s to %s in %s", written, to, m.short(e.span)), edit{e.mark, to})
	}
	switch {
	case m.joins(e):
		swap(map[op]string{opAnd: "||", opOr: "&&"}[e.op])
		left, right := e.args[0], e.args[1]
		if left.op != e.op || !m.joins(left) { // A chain loses one operand at a time.
			m.add("drop "+m.short(left.span), edit{span{left.span.start, right.span.start}, ""})
		}
		m.add("drop "+m.short(right.span), edit{span{left.span.end, right.span.end}, ""})
		m.found[len(m.found)-1].Pos = m.Pos.File.At(right.span.start)
	case e.op == opCall && otherSide[e.name] != "":
		swap(otherSide[e.name])
	case otherSide[string(e.op)] != "":
		swap(otherSide[written])
		m.moveLiteral(e)
	}
}

// moveLiteral moves a whole-number boundary the way that changing the operator
// does not: x <= 5 becomes x < 5 there, and x <= 6 here.
func (m *mutator) moveLiteral(e *expr) {
	for side, arg := range e.args {
		limit, ok := arg.value.(types.Long)
		if !ok || limit == math.MaxInt64 || limit == math.MinInt64 {
			continue
		}
		moved := limit - 1
		if (e.op == opLessOrEqual || e.op == opGreater) == (side == 1) {
			moved = limit + 1
		}
		m.add(fmt.Sprintf("change %d to %d in %s", limit, moved, m.short(e.span)), edit{arg.span, strconv.FormatInt(int64(moved), 10)})
	}
}

// Comparand is a literal in a policy, with a part of the request that it may be compared with.
type Comparand struct {
	Path []string // from its variable: context, max_rows; or principal, tags, NAME
	Text string   // a string or a time as it is, or a number's digits; "" for a part compared with no literal
}

// Comparands returns the values at which the policy's answer may turn, for a
// search for calls that tell two policies apart.
func (p *Policy) Comparands() []Comparand {
	var found []Comparand
	for _, leaf := range p.leaves() {
		var paths [][]string
		texts := []string{""}
		var visit func(e *expr)
		visit = func(e *expr) {
			if e.op == opHas {
				e = &expr{op: opAccess, name: e.name, args: e.args}
			}
			if root, path := e.path(); root != "" {
				paths = append(paths, slices.Insert(path, 0, root))
				return
			}
			switch {
			case (e.op == opHasTag || e.op == opGetTag) && e.args[1].op == opValue:
				paths = append(paths, []string{"principal", "tags", plainText(e.args[1].value)})
				return
			case e.op == opValue:
				texts = append(texts, plainText(e.value))
			case e.op == opLike:
				pattern := strings.Trim(string(e.pattern.MarshalCedar()), `"`)
				texts = append(texts, strings.ReplaceAll(pattern, "*", "x"))
			}
			for _, arg := range e.args {
				visit(arg)
			}
		}
		visit(leaf)
		for _, path := range paths {
			for _, text := range texts {
				found = append(found, Comparand{Path: path, Text: text})
			}
		}
	}
	return found
}

func plainText(value types.Value) string {
	if id, ok := value.(types.EntityUID); ok {
		return string(id.ID)
	}
	return value.String()
}

// Agents returns the agents that the policy names.
func (p *Policy) Agents() []string { return p.reach.agents }
