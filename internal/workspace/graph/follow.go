package graph

import (
	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
)

// dependencies is all that some reads rest on, through any number of facts.
type dependencies struct {
	facts   map[string][]expr.Read // by the fact's name, or AnyIndex
	parts   []part
	entries Entries                            // those that the parts read
	ofTool  map[*contract.Contract][]expr.Read // what those parts read, by the tool that stores them
}

// part is as much of one entry of `remember` as makes what some read wants.
type part struct {
	node  *Node
	field string // of the stored value, or AnyIndex
	reads []expr.Read
}

// A fact that is made from itself can be followed to ever longer paths. Past
// these bounds, the whole value counts as read.
const (
	maxSteps = 16
	maxReads = 1000 // of one fact
)

// follow goes from reads of facts to the entries that store them, and on from there.
func (g *Graph) follow(reads []expr.Read) *dependencies {
	found := &dependencies{facts: map[string][]expr.Read{}, ofTool: map[*contract.Contract][]expr.Read{}}
	seen := map[string]bool{}
	for queue := reads[:len(reads):len(reads)]; len(queue) > 0; queue = queue[1:] {
		read := queue[0]
		if read.Variable != Facts {
			continue
		}
		name := read.Name()
		stores := g.stores()[Entry{Facts, name}]
		switch {
		case len(read.Steps) > maxSteps || len(found.facts[name]) > maxReads:
			read = expr.Read{Variable: Facts, Steps: []string{name}}
		case read.Use == expr.UseMembers && len(read.Steps) == 1 && name != expr.AnyIndex && len(stores) > 0 && stores[0].memory.Key != nil:
			read = expr.Read{Variable: Facts, Steps: []string{name, expr.AnyIndex}, Use: expr.UsePresence} // Only its keys.
		}
		if seen[read.Key()] {
			continue
		}
		seen[read.Key()], found.facts[name] = true, append(found.facts[name], read)
		for _, n := range stores {
			p := partFor(n, read)
			found.parts, found.ofTool[n.tool] = append(found.parts, p), append(found.ofTool[n.tool], p.reads...)
			queue, found.entries = append(queue, p.reads...), found.entries.withReads(p.reads)
		}
	}
	return found
}

// partFor returns the part of an entry of `remember` that a read of its fact rests on.
func partFor(n *Node, read expr.Read) part {
	m, outer := n.memory, 1 // The fact's name, and then its key, lead to the stored value.
	if m.Key != nil {
		outer++
	}
	inValue := expr.Read{Steps: read.Steps[min(outer, len(read.Steps)):], Use: read.Use}
	reads := append(m.When.ReadsFor(nil, expr.UseValue), m.Key.ReadsFor(nil, expr.UseValue)...)
	return part{node: n, field: inValue.Name(), reads: append(reads, m.Value.ReadsFor(inValue.Steps, inValue.Use)...)}
}

// behind is follow for one read of facts. Many tools share a few such reads.
func (g *Graph) behind(read expr.Read) *dependencies {
	return g.sources.get(read.Key(), func() *dependencies { return g.follow([]expr.Read{read}) })
}

// followChecks follows every check of every contract. Policies cannot read facts.
func (g *Graph) followChecks() *dependencies {
	var reads []expr.Read
	for _, tool := range g.tools {
		for _, n := range g.Nodes(tool.Contract) {
			if n.IsCheck() {
				reads = append(reads, n.reads...)
			}
		}
	}
	return g.follow(reads)
}
