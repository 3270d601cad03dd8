// Package graph says what each check reads and what each tool stores, from the syntax trees of a workspace's
// expressions and policies.
//
// Each definition of a tool is a [Node]. A node that reads a fact depends on every node that stores it, in any tool,
// but only on the part of that node that produces what it reads. Everything is computed on first use, so building a
// graph adds nothing to the time of a load.
package graph

import (
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
)

// Tool is one version of a tool, with the policies that can apply to it.
type Tool struct {
	*contract.Contract
	Cedar  *policy.Tool
	Policy *policy.Program
	// Observed is a copy of the tool that also has the checks in observe mode. It is nil if there are none.
	Observed *Tool
}

// These are the variables that a read can start at. A policy's reads are translated to them too.
const (
	Args   = "args"
	Result = "result"
	Vars   = "vars"
	Facts  = "facts"
	Totals = "totals"
	Called = "called"
	Labels = "labels"
)

// Graph is the dependencies of one workspace. It is safe for concurrent use, and
// what it returns is shared, and must not be changed.
type Graph struct {
	tools []*Tool
	vars  jsonvalue.Object

	stores  func() map[Entry][]*Node // the nodes that store each fact or total, in any tool
	checked func() *dependencies     // all that the contracts' checks depend on
	readers func() map[Entry][]*Tool

	nodes       memo[*contract.Contract, []*Node]
	policies    memo[*policy.Policy, *Node]
	summaries   memo[*Tool, *summary]
	sources     memo[string, *dependencies] // the results of dependenciesOf, by the read's key
	digests     memo[string, string]        // the digests of those results, by the same key
	totals      memo[string, total]
	definitions memo[*contract.Contract, map[string]string]
	unrecorded  memo[toolPart, string]
	version1    memo[*contract.Contract, map[string]string]
}

// New returns the graph of a workspace's tools.
func New(tools []*Tool, vars jsonvalue.Object) *Graph {
	g := &Graph{tools: tools, vars: vars}
	g.stores, g.checked, g.readers = sync.OnceValue(g.indexStores), sync.OnceValue(g.followChecks), sync.OnceValue(g.indexReaders)
	return g
}

func (g *Graph) indexStores() map[Entry][]*Node {
	stores := map[Entry][]*Node{}
	for _, tool := range g.tools {
		for _, n := range g.Nodes(tool.Contract) {
			if n.Stores != (Entry{}) {
				stores[n.Stores] = append(stores[n.Stores], n)
				every := Entry{n.Stores.Variable, expr.AnyIndex}
				stores[every] = append(stores[every], n)
			}
		}
	}
	return stores
}

// memo keeps what has been worked out for each key.
type memo[K comparable, V any] struct{ known sync.Map }

func (m *memo[K, V]) get(key K, compute func() V) V {
	value, ok := m.known.Load(key)
	if !ok {
		value, _ = m.known.LoadOrStore(key, compute())
	}
	return value.(V)
}
