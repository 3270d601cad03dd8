package workspace

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// The beginnings of the keys in Definitions.
const (
	OfFact  = "facts."
	OfTotal = "totals."
)

// Definitions has a digest of how the tool computes each of its facts and totals.
// A record keeps them, so that replay can tell whether its values still stand.
// The map is shared, and must not be changed.
func (w *Workspace) Definitions(tool *Tool) map[string]string {
	if len(tool.Totals)+len(tool.Remember) == 0 {
		return nil
	}
	known, ok := w.definitions.Load(tool.Contract)
	if !ok {
		known, _ = w.definitions.LoadOrStore(tool.Contract, w.define(tool.Contract))
	}
	return known.(map[string]string)
}

func (w *Workspace) define(c *contract.Contract) map[string]string {
	hashes := map[string]hash.Hash{}
	add := func(name, settings string, expressions ...*expr.Expr) {
		if hashes[name] == nil {
			hashes[name] = sha256.New()
		}
		fmt.Fprintf(hashes[name], "%q", settings)
		for _, e := range expressions {
			fmt.Fprintf(hashes[name], "%q", append(w.meaning(c, e), w.sources(e)...))
		}
	}
	for _, total := range c.Totals {
		add(OfTotal+total.Name, fmt.Sprint(total.Scope, total.Window), total.Key, total.Add)
	}
	for _, memory := range c.Remember {
		add(OfFact+memory.Fact, "", memory.When, memory.Key, memory.Value)
	}
	digests := make(map[string]string, len(hashes))
	for name, hash := range hashes {
		digests[name] = fmt.Sprintf("%x", hash.Sum(nil)[:6])
	}
	return digests
}

// meaning is an expression's text, and the vars and the defaults that it reads.
func (w *Workspace) meaning(c *contract.Contract, e *expr.Expr) []string {
	if e == nil {
		return nil
	}
	parts := []string{e.Source}
	for _, read := range e.Reads {
		named := !read.Computed && len(read.Fields) > 0
		switch {
		case read.Variable == "vars" && named:
			parts = append(parts, string(jsonvalue.Canonical(w.Settings.Vars[read.Fields[0]])))
		case read.Variable == "vars":
			parts = append(parts, string(jsonvalue.Canonical(w.Settings.Vars)))
		case read.Variable == "args" && named:
			parts = appendDefaults(parts, "", c.Input.Shape.Properties[read.Fields[0]], map[*schema.Shape]bool{})
		case read.Variable == "args":
			parts = appendDefaults(parts, "", c.Input.Shape, map[*schema.Shape]bool{})
		}
	}
	return parts
}

func appendDefaults(parts []string, name string, shape *schema.Shape, seen map[*schema.Shape]bool) []string {
	if shape == nil || seen[shape] {
		return parts
	}
	if seen[shape] = true; shape.Default != nil {
		parts = append(parts, name+"="+string(jsonvalue.Canonical(*shape.Default)))
	}
	for _, property := range shape.Names() {
		parts = appendDefaults(parts, property, shape.Properties[property], seen)
	}
	return appendDefaults(parts, name, shape.Items, seen)
}

// sources is the meaning of every `remember` entry that an expression rests on, directly or not.
func (w *Workspace) sources(e *expr.Expr) (parts []string) {
	seen, followed := map[*contract.Memory]bool{}, map[string]bool{}
	for queue := []*expr.Expr{e}; len(queue) > 0; queue = queue[1:] {
		if !queue[0].ReadsVariable("facts") || followed[queue[0].Source] {
			continue
		}
		followed[queue[0].Source] = true
		for _, tool := range w.Tools {
			for _, m := range tool.Remember {
				if !seen[m] && queue[0].ReadsFact(m.Fact) {
					seen[m], queue = true, append(queue, m.When, m.Key, m.Value)
					c := tool.Contract
					parts = append(parts, fmt.Sprintf("%q%q%q%q", m.Fact, w.meaning(c, m.When), w.meaning(c, m.Key), w.meaning(c, m.Value)))
				}
			}
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}
