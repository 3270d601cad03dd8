package graph

import (
	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
)

// dependencies is everything that some reads depend on, through any number of facts.
type dependencies struct {
	facts       map[string][]expr.Read // by the fact's name, or AnyIndex
	factSources []factSource
	entries     Entries                            // the entries that the sources read
	ofTool      map[*contract.Contract][]expr.Read // what the sources read, by the tool that they belong to
}

// factSource is the part of one entry of `remember` that produces what a read of its fact uses.
type factSource struct {
	node  *Node
	field string // of the stored value, or AnyIndex
	reads []expr.Read
}

// A fact that is computed from itself can be followed to ever longer paths. Past these limits, its whole value counts
// as read.
const (
	maxSteps = 16
	maxReads = 1000 // of one fact
)

// follow goes from reads of facts to the entries that store those facts, then to the facts that those entries read,
// and so on.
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
			p := sourceFor(n, read)
			found.factSources, found.ofTool[n.tool] = append(found.factSources, p), append(found.ofTool[n.tool], p.reads...)
			queue, found.entries = append(queue, p.reads...), found.entries.withReads(p.reads)
		}
	}
	return found
}

// sourceFor returns the part of an entry of `remember` that a read of its fact depends on.
func sourceFor(n *Node, read expr.Read) factSource {
	m, outer := n.memory, 1 // The fact's name, and then its key, lead to the stored value.
	if m.Key != nil {
		outer++
	}
	inValue := expr.Read{Steps: read.Steps[min(outer, len(read.Steps)):], Use: read.Use}
	reads := append(m.When.ReadsFor(nil, expr.UseValue), m.Key.ReadsFor(nil, expr.UseValue)...)
	reads = append(reads, m.Value.ReadsFor(inValue.Steps, inValue.Use)...)
	return factSource{node: n, field: inValue.Name(), reads: withPartSources(n.tool, reads)}
}

// dependenciesOf is follow for one read of facts. It is cached, because many tools share a few such reads.
func (g *Graph) dependenciesOf(read expr.Read) *dependencies {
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
