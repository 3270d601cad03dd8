package diff

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// reach returns the tools that a change is about; "" stands for every tool.
func (c *Change) reach() []string {
	if c.Tool == "" && (len(c.Tools) > 0 || c.Kind == "policy") {
		return c.Tools
	}
	return asSet(append([]string{c.Tool}, c.Tools...))
}

// bindRestraints adds to each widening's id the other changes that may limit it. If you accept a new permit
// together with its cap and then delete the cap, you must accept the permit again. Without this, the deletion would
// not show, since the base has no cap either.
func (c *comparison) bindRestraints(changes []*Change) {
	var all []*Change
	byTool := map[string][]*Change{}
	for _, change := range c.changes {
		if change.restrains {
			all = append(all, change)
			for _, tool := range change.reach() {
				byTool[tool] = append(byTool[tool], change)
			}
		}
	}
	for _, change := range changes {
		if change.Severity != Widening {
			continue
		}
		restraints := all
		if reached := change.reach(); len(all) > 0 && !slices.Contains(reached, "") {
			restraints = slices.Clone(byTool[""])
			for _, tool := range withWriters(c.head, reached) {
				restraints = append(restraints, byTool[tool]...)
			}
		}
		var parts []string
		for _, other := range restraints {
			if other != change && (other.agent == "" || change.agent == "" || other.agent == change.agent) {
				parts = append(parts, other.content)
			}
		}
		change.identify(append(asSet(parts), change.content)...)
	}
}

// withWriters returns the named tools, and every tool that stores something which their
// checks read, directly or not.
func withWriters(ws *workspace.Workspace, names []string) (found []string) {
	visited, followed := map[string]bool{}, map[graph.Entry]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if visited[queue[0]] {
			continue
		}
		visited[queue[0]], found = true, append(found, queue[0])
		for _, tool := range ws.Versions(queue[0]) {
			for _, e := range ws.Graph.DependsOn(tool) {
				if !followed[e] {
					followed[e], queue = true, append(queue, ws.Graph.Writers(e)...)
				}
			}
		}
	}
	return found
}

// contractDigest goes into the id of a new tool or version. It covers everything in the contract that may let a
// call run or a value show. A key that contractKeys does not list counts as it is written.
func contractDigest(ws *workspace.Workspace, tool *workspace.Tool) string {
	var unordered, ordered []string
	for _, n := range ws.Graph.Nodes(tool.Contract) {
		if n.IsCheck() {
			unordered = append(unordered, n.Key+n.Digest())
		} else {
			ordered = append(ordered, n.Name+n.Digest())
		}
	}
	for path, v := range contractKeys.values(tool.Node) {
		text := textOf(v.node, "null")
		if v.node.Is(source.List) && v.judge.choose == nil && !strings.HasSuffix(path, ".keep") {
			text = graph.Digest(asSet(new(source.Reader).Strings(v.node))...)
		}
		if isSchema := v.node.Is(source.Map) && strings.HasSuffix(strings.ToLower(path), "schema"); !v.judge.inert && !isSchema && text != v.judge.byDefault {
			unordered = append(unordered, graph.Digest(path, text))
		}
	}
	return graph.Digest(slices.Concat(ordered, asSet(unordered), []string{tool.ID(), schemaDigest(tool.Input), schemaDigest(tool.Output)})...)
}

// schemaDigest leaves out the texts for the model; "" stands for no schema.
func schemaDigest(s *schema.Schema) string {
	if s == nil {
		return ""
	}
	return graph.Digest(canonical(schema.WithoutKeywords(s.Node, "description", "title", "$comment")))
}

// forbidsOf returns the digests of the forbids that apply to a tool. They go into the id of a new tool or agent,
// because an existing forbid that starts to apply to it is not reported as a change of its own.
func forbidsOf(ws *workspace.Workspace, tool *workspace.Tool) (digests []string) {
	for _, p := range analysis.Applicable(tool.Policy) {
		if p.Forbid {
			digests = append(digests, ws.Graph.Policy(p).Digest())
		}
	}
	return asSet(digests)
}
