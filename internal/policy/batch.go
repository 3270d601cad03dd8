package policy

import (
	"fmt"
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// batch is some policies, specialised for one tool or for several that they
// cannot tell apart.
type batch struct {
	program  *Program // of the first such tool
	policies []int

	rules  map[string][]*Rule // by agent, or OtherAgent; in file order
	faults []fault
}

// schedule gives each program two batches. Its own batch has the policies that can single out its tool. The other
// has the remaining policies, and is shared with every tool that looks the same to them. This keeps the work from
// growing as policies times tools.
func (c *compiler) schedule(programs []*Program) []*batch {
	var own, shared targetIndex
	traits := visibleTraits{attributes: map[string]bool{}, ids: map[*Type]int{}, shapes: map[string]int{}}
	for order, p := range c.policies {
		if p.Reach.perTool {
			own.add(order, p.Reach.Targets)
			continue
		}
		shared.add(order, p.Reach.Targets)
		for _, name := range p.Reach.resourceAttributes {
			if !slices.Contains(traits.ofResource, name) {
				traits.ofResource = append(traits.ofResource, name)
			}
		}
		for _, name := range p.Reach.Attributes {
			traits.attributes[name] = true
		}
	}
	var batches []*batch
	alike := map[string]*batch{}
	for _, p := range programs {
		key := traits.key(p)
		if alike[key] == nil {
			alike[key] = &batch{program: p, policies: shared.find(p.resource)}
			batches = append(batches, alike[key])
		}
		p.batches = [2]*batch{alike[key], {program: p, policies: own.find(p.resource)}}
		batches = append(batches, p.batches[1])
	}
	return batches
}

// targetIndex finds the policies that can apply to a tool.
type targetIndex struct {
	everywhere []int
	targeted   map[types.EntityUID][]int
}

func (x *targetIndex) add(order int, targets []types.EntityUID) {
	if targets == nil {
		x.everywhere = append(x.everywhere, order)
	}
	if x.targeted == nil {
		x.targeted = map[types.EntityUID][]int{}
	}
	for _, target := range targets {
		x.targeted[target] = append(x.targeted[target], order)
	}
}

func (x *targetIndex) find(tool types.Entity) []int {
	found := slices.Concat(x.everywhere, x.targeted[tool.UID])
	for group := range tool.Parents.All() {
		found = append(found, x.targeted[group]...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// visibleTraits lists what the shared policies can see of a tool.
type visibleTraits struct {
	attributes map[string]bool
	ofResource []string // the attributes of resource that they read

	ids    map[*Type]int
	shapes map[string]int
}

// key is equal for tools that those policies cannot tell apart.
func (l *visibleTraits) key(p *Program) string {
	tool := p.tool
	key := fmt.Appendf(nil, "%q ", tool.Groups)
	for _, name := range l.ofResource {
		key = fmt.Appendf(key, "%s ", tool.attribute(name).MarshalCedar())
	}
	for _, served := range p.served {
		key = append(key, byte(truthOf(served)))
	}
	var seen []string
	for name := range tool.contextType().Attributes {
		if l.attributes[name] {
			seen = append(seen, name)
		}
	}
	slices.Sort(seen)
	return string(l.appendAttributes(key, tool.contextType(), seen))
}

func (l *visibleTraits) appendAttributes(key []byte, record *Type, names []string) []byte {
	for _, name := range names {
		attribute := record.Attributes[name]
		key = fmt.Appendf(key, "%q %t %q %d ", name, attribute.Optional, attribute.Implies, l.id(attribute.Type))
	}
	return key
}

// id numbers types, so that equal ones have one number.
func (l *visibleTraits) id(t *Type) int {
	if t.kind() != SetOf && t.kind() != Record {
		return -1 - int(t.kind())
	}
	if id, seen := l.ids[t]; seen {
		return id
	}
	shape := string(l.appendAttributes(fmt.Appendf(nil, "%d %d ", t.Kind, l.id(t.Element)), t, jsonvalue.Keys(t.Attributes)))
	if _, seen := l.shapes[shape]; !seen {
		l.shapes[shape] = len(l.shapes)
	}
	l.ids[t] = l.shapes[shape]
	return l.ids[t]
}
