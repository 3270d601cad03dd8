package diff

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// restraints are the changes that may hold calls back. Undoing one leaves no change
// against the base, so a widening that was accepted beside it has it in its id.
type restraints struct {
	head     *side
	all      []*Change
	byTool   map[string][]*Change // "" has those that are about every tool
	bySource map[variable][]string
}

// restraining is the subject, for changes that pass the gate but may hold calls back.
func (s subject) restraining(restrains bool) subject {
	s.restrains = restrains
	return s
}

func (c *comparison) findRestraints() *restraints {
	r := &restraints{head: c.head, byTool: map[string][]*Change{}, bySource: map[variable][]string{}}
	for _, change := range c.changes {
		if change.restrains {
			r.all = append(r.all, change)
			for _, tool := range change.reach() {
				r.byTool[tool] = append(r.byTool[tool], change)
			}
		}
	}
	for _, tool := range c.head.Tools {
		sources := []variable{{"called", tool.Name}}
		for _, memory := range tool.Remember {
			sources = append(sources, variable{"facts", memory.Fact}, variable{root: "facts"})
		}
		for _, total := range tool.Totals {
			sources = append(sources, variable{"totals", total.Name})
		}
		for _, v := range sources {
			r.bySource[v] = append(r.bySource[v], tool.Name)
		}
	}
	return r
}

// reach returns the tools that a change is about; "" stands for every tool.
func (c *Change) reach() []string {
	if c.Tool == "" && (len(c.Tools) > 0 || c.Kind == "policy") {
		return c.Tools
	}
	return asSet(append([]string{c.Tool}, c.Tools...))
}

// bind puts the restraints that bear on each widening into its id.
func (r *restraints) bind(changes []*Change) {
	for _, change := range changes {
		if change.Severity != Widening {
			continue
		}
		var parts []string
		for _, other := range r.on(change.reach()) {
			if other != change && (other.agent == "" || change.agent == "" || other.agent == change.agent) {
				parts = append(parts, other.content)
			}
		}
		if len(parts) > 0 {
			change.ID = digest(append(asSet(parts), change.content))
		}
	}
}

// on returns the restraints of some tools, and of those whose calls feed their checks.
func (r *restraints) on(tools []string) (found []*Change) {
	if len(r.all) == 0 || slices.Contains(tools, "") {
		return r.all
	}
	visited, followed := map[string]bool{}, map[variable]bool{}
	for queue := append([]string{""}, tools...); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if visited[name] {
			continue
		}
		visited[name], found = true, append(found, r.byTool[name]...)
		for _, tool := range r.head.Versions(name) {
			for _, v := range r.head.sessionReads(tool) {
				if !followed[v] {
					followed[v], queue = true, append(queue, r.bySource[v]...)
				}
			}
		}
	}
	return found
}

// sessionReads returns what a tool's decisions may take from earlier calls. Where
// `called` is read, any word of the check may be a tool's name.
func (s *side) sessionReads(tool *workspace.Tool) (reads []variable) {
	called := func(tokens []string) {
		if slices.Contains(tokens, "called") {
			for _, token := range tokens {
				reads = append(reads, variable{"called", strings.Trim(token, `"'`)})
			}
		}
	}
	for _, e := range deciding(tool.Contract) {
		for _, read := range e.Reads {
			reads = append(reads, variable{read.Variable, firstField(read)})
		}
		called(celToken.FindAllString(e.Source, -1))
	}
	for _, total := range tool.Totals {
		reads = append(reads, variable{"totals", total.Name})
	}
	for _, p := range analysis.Applicable(tool.Policy) {
		called(s.tokens[p])
		if slices.Contains(s.tokens[p], "totals") {
			for _, token := range s.tokens[p] {
				reads = append(reads, variable{"totals", strings.Trim(token, `"`)})
			}
		}
	}
	return reads
}

// forbids returns what the forbids of a tool say. One that reached no call in the base
// is no change when it starts to, so a new tool or agent has them in its id.
func (s *side) forbids(tool *workspace.Tool) (meanings []string) {
	for _, p := range analysis.Applicable(tool.Policy) {
		if p.Forbid {
			meanings = append(meanings, s.meanings[p])
		}
	}
	return asSet(meanings)
}
