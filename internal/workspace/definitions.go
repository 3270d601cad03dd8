package workspace

import (
	"crypto/sha256"
	"fmt"
	"hash"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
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
		known, _ = w.definitions.LoadOrStore(tool.Contract, define(tool.Contract, w.Settings.Vars))
	}
	return known.(map[string]string)
}

func define(c *contract.Contract, vars jsonvalue.Object) map[string]string {
	hashes := map[string]hash.Hash{}
	add := func(name, settings string, expressions ...*contract.Expr) {
		if hashes[name] == nil {
			hashes[name] = sha256.New()
		}
		fmt.Fprintf(hashes[name], "%q", settings)
		for _, e := range expressions {
			fmt.Fprintf(hashes[name], "%q", meaning(e, vars))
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

// meaning is an expression's text, and the values of the vars that it reads.
func meaning(e *contract.Expr, vars jsonvalue.Object) []string {
	if e == nil {
		return nil
	}
	parts := []string{e.Source}
	for _, read := range e.Reads {
		if read.Variable != "vars" {
			continue
		}
		var value any = vars
		if !read.Computed && len(read.Fields) > 0 {
			value = vars[read.Fields[0]]
		}
		parts = append(parts, string(jsonvalue.Canonical(value)))
	}
	return parts
}
