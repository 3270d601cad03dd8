package graph

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// definitionsOfVersion1 returns the digests that a record of format version 1 would hold for these rules. They cover
// each expression's exact text, including its layout.
func (g *Graph) definitionsOfVersion1(c *contract.Contract) map[string]string {
	return g.version1.get(c, func() map[string]string {
		texts := map[string]string{}
		add := func(e Entry, settings string, expressions ...*expr.Expr) {
			texts[e.String()] += fmt.Sprintf("%q", settings)
			for _, one := range expressions {
				texts[e.String()] += fmt.Sprintf("%q", append(g.textOfVersion1(c, one), g.sourcesOfVersion1(one)...))
			}
		}
		for _, t := range c.Totals {
			add(Entry{Totals, t.Name}, fmt.Sprint(t.Scope, t.Window), t.Key, t.Add)
		}
		for _, m := range c.Remember {
			add(Entry{Facts, m.Fact}, "", m.When, m.Key, m.Value)
		}
		for name, text := range texts {
			sum := sha256.Sum256([]byte(text))
			texts[name] = fmt.Sprintf("%x", sum[:6])
		}
		return texts
	})
}

// textOfVersion1 is an expression's text, and the vars and the defaults that it mentions.
func (g *Graph) textOfVersion1(c *contract.Contract, e *expr.Expr) []string {
	if e == nil {
		return nil
	}
	parts := []string{e.Source}
	for _, mention := range e.Mentions() {
		switch name := mention.Name(); {
		case mention.Variable == Vars && name != expr.AnyIndex:
			parts = append(parts, string(jsonvalue.Canonical(g.vars[name])))
		case mention.Variable == Vars:
			parts = append(parts, string(jsonvalue.Canonical(g.vars)))
		case mention.Variable == Args:
			parts = append(parts, defaultsUnder(c, name)...)
		}
	}
	return parts
}

// sourcesOfVersion1 is the text of every entry of `remember` that an expression rests on.
func (g *Graph) sourcesOfVersion1(e *expr.Expr) (parts []string) {
	followed := map[string]bool{}
	for queue := []*expr.Expr{e}; len(queue) > 0; queue = queue[1:] {
		for _, mention := range queue[0].Mentions() {
			if mention.Variable != Facts || followed[mention.Name()] {
				continue
			}
			followed[mention.Name()] = true
			for _, n := range g.stores()[Entry{Facts, mention.Name()}] {
				m, c := n.memory, n.tool
				queue = append(queue, m.When, m.Key, m.Value)
				parts = append(parts, fmt.Sprintf("%q%q%q%q", m.Fact, g.textOfVersion1(c, m.When), g.textOfVersion1(c, m.Key), g.textOfVersion1(c, m.Value)))
			}
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}
