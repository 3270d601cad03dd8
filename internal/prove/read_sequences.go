package prove

import (
	"fmt"
	"math"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

func (r *reader) total(n *source.Node) claim {
	if !r.Map(n, "calls", "of", "per", "window", "at_most") || !r.Require(n, "calls", "of", "at_most") {
		return nil
	}
	c := &totalClaim{calls: r.tools(n.Get("calls")), window: r.Duration(n.Get("window"), 0), per: contract.PerSession}
	if c.window > 0 { // as for a contract's total
		c.per = contract.PerUser
	}
	c.per = r.Choice(n.Get("per"), c.per, scopes...)
	c.of = r.expression(n.Get("of"), c.calls)
	c.of.CheckType(&r.Reader, expr.TypeNumber)

	limit, isNumber := n.Get("at_most").Value().(jsonvalue.Number)
	if isNumber {
		c.atMost = jsonvalue.Decimal(limit)
	}
	if !isNumber || c.atMost.IsNegative() || !expr.FitsCedar(c.atMost) || c.atMost.InexactFloat64() > math.MaxInt64/decimalScale/2 {
		r.Expected(n.Get("at_most"), "an amount", "write a number from 0 to 400 trillion, with at most four decimal places")
	}
	return sequences{c}
}

func (r *reader) order(n *source.Node) claim {
	if !r.Map(n, "first", "then", "same") || !r.Require(n, "first", "then") {
		return nil
	}
	c := &orderClaim{first: r.tools(n.Get("first")), then: r.tools(n.Get("then"))}
	if same := n.Field("same"); same != nil && r.Require(n, "same") {
		c.same = r.expression(same.Value, c.then)
	}
	return sequences{c}
}

func (r *reader) neverAfter(n *source.Node) claim {
	if !r.Map(n, "first", "then", "unless_confirmed") || !r.Require(n, "first", "then") {
		return nil
	}
	return sequences{&afterClaim{first: r.tools(n.Get("first")), then: r.tools(n.Get("then")), unlessConfirmed: r.Bool(n.Get("unless_confirmed"), false)}}
}

// tools reads names and patterns. One that matches nothing would make the claim say less than it seems to.
func (r *reader) tools(n *source.Node) (names []string) {
	items, known := r.List(n), r.ws.Names()
	if len(items) == 0 {
		r.Fail(n.Pos, "invalid-value", "the list of tools is empty, so the claim says nothing", "name a tool")
	}
	for _, item := range items {
		pattern := r.String(item)
		matched := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !contract.MatchName(pattern, name) })
		if names = append(names, matched...); len(matched) == 0 {
			r.Fail(item.Pos, "unknown-tool", fmt.Sprintf("there is no tool %.80s", pattern), source.Suggest(pattern, known))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// expression reads a CEL expression about calls of some tools. Each argument that it reads must
// exist in at least one of them.
func (r *reader) expression(n *source.Node, tools []string) *expr.Expr {
	e := r.expressions.Read(&r.Reader, n, expr.AnyValue)
	if e == nil || len(tools) == 0 {
		return e
	}
	for _, read := range e.Mentions() {
		if read.Variable != "args" || len(read.Steps) == 0 || read.Steps[0] == expr.AnyIndex {
			continue
		}
		var declared []string
		found := false
		for _, name := range tools {
			for _, tool := range r.ws.Versions(name) {
				missing, known := tool.Input.Shape.Missing(read.Steps[:1])
				found, declared = found || missing == "", append(declared, known...)
			}
		}
		if !found {
			r.Fail(n.Pos, "unknown-argument", "none of the claim's tools has an argument "+read.Steps[0], source.Suggest(read.Steps[0], declared))
		}
	}
	return e
}
