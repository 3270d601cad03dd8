package graph

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
)

// Entry names a piece of state that a check can read: a fact, a total, a var, a label, or a tool in `called`.
type Entry struct {
	Variable string
	Name     string // expr.AnyIndex for all of them
}

// Entries is a set of them.
type Entries []Entry

// Has reports whether the set includes an entry. AnyIndex, on either side, matches every name.
func (set Entries) Has(variable, name string) bool {
	return slices.ContainsFunc(set, func(e Entry) bool {
		return e.Variable == variable && (e.Name == name || e.Name == expr.AnyIndex || name == expr.AnyIndex)
	})
}

func (set Entries) with(e Entry) Entries {
	if slices.Contains(set, e) {
		return set
	}
	return append(set, e)
}

// withReads adds the entries that some reads are about.
func (set Entries) withReads(reads []expr.Read) Entries {
	for _, read := range reads {
		if slices.Contains([]string{Vars, Facts, Called, Labels}, read.Variable) {
			set = set.with(Entry{read.Variable, read.Name()})
		}
	}
	return set
}

// summary is what one tool's checks read directly, and what its calls store.
type summary struct {
	reads         []expr.Read
	read, written Entries
}

func (g *Graph) summary(tool *Tool) *summary {
	return g.summaries.get(tool, func() *summary {
		s := &summary{written: Entries{{Called, tool.Name}}}
		seen := map[string]bool{}
		for _, n := range g.Checks(tool) {
			for _, read := range n.reads {
				if !seen[read.Key()] {
					seen[read.Key()], s.reads = true, append(s.reads, read)
				}
			}
		}
		s.read = s.read.withReads(s.reads)
		for _, total := range tool.Totals { // These count as read: a policy can see only the tool's own totals, and an overflow of one refuses the call.
			s.read = s.read.with(Entry{Totals, total.Name})
		}
		for _, n := range g.Nodes(tool.Contract) {
			if n.Stores != (Entry{}) {
				s.written = s.written.with(n.Stores)
			}
		}
		return s
	})
}

// Reads returns the entries that a tool's checks read when its call is decided.
func (g *Graph) Reads(tool *Tool) Entries { return g.summary(tool).read }

// Stores returns the entries that a call of the tool may change.
func (g *Graph) Stores(tool *Tool) Entries { return g.summary(tool).written }

// DependsOn is Reads, with the facts and vars from which those facts were made.
func (g *Graph) DependsOn(tool *Tool) Entries {
	all := slices.Clone(g.Reads(tool))
	for _, read := range g.summary(tool).reads {
		if read.Variable == Facts {
			for _, e := range g.dependenciesOf(read).entries {
				all = all.with(e)
			}
		}
	}
	return all
}

// Readers returns the tools whose checks depend on an entry.
func (g *Graph) Readers(variable, name string) []*Tool {
	return slices.Concat(g.readers()[Entry{variable, name}], g.readers()[Entry{variable, expr.AnyIndex}])
}

func (g *Graph) indexReaders() map[Entry][]*Tool {
	readers := map[Entry][]*Tool{}
	for _, tool := range g.tools {
		for _, e := range g.DependsOn(tool) {
			readers[e] = append(readers[e], tool)
		}
	}
	return readers
}

// Writers returns the names of the tools whose calls may change an entry.
func (g *Graph) Writers(e Entry) (names []string) {
	switch {
	case e.Variable != Called:
		for _, n := range g.stores()[e] {
			names = append(names, n.tool.Name)
		}
	case e.Name != expr.AnyIndex:
		names = []string{e.Name}
	default:
		for _, tool := range g.tools {
			names = append(names, tool.Name)
		}
	}
	return names
}

// IsRead reports whether any check depends on an entry.
func (g *Graph) IsRead(variable, name string) bool {
	return len(g.readers()[Entry{variable, name}])+len(g.readers()[Entry{variable, expr.AnyIndex}]) > 0
}

// IsWritten reports whether a call of a write or exec tool may change a fact or `called`.
func (g *Graph) IsWritten(e Entry) bool {
	return e.Variable == Called || e.Name == expr.AnyIndex ||
		slices.ContainsFunc(g.stores()[e], func(n *Node) bool { return n.tool.Permission != contract.Read })
}
