package diff

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// place is one value in a call's arguments, as each side's schema sees it.
type place struct {
	argument string // the top-level one that it is under
	path     string // such as items[].price
	name     string // of a declared property; else schema.AnyIndex
	was, is  *schema.Shape
}

func (p pair) arguments() place { return place{was: p.was.Input.Shape, is: p.is.Input.Shape} }

// about is the subject of a change at a place.
func (p pair) about(at place) subject {
	s := p.placed(p.is.Input.Node.Get("properties").Get(at.argument))
	s.argument = at.argument
	return s
}

// children returns the places directly under this one that either side describes.
func (at place) children() (found []place) {
	was, is := orEmpty(at.was), orEmpty(at.is)
	add := func(name, suffix string, was, is *schema.Shape) {
		child := place{at.argument, strings.TrimPrefix(at.path+suffix, "."), name, was, is}
		if at.path == "" {
			child.argument = name
		}
		if was != nil || is != nil {
			found = append(found, child)
		}
	}
	for _, name := range asSet(slices.Concat(jsonvalue.Keys(was.Properties), jsonvalue.Keys(is.Properties))) {
		add(name, "."+name, was.Property(name), is.Property(name))
	}
	add(schema.AnyIndex, "[]", was.Items, is.Items)
	add(schema.AnyIndex, ".*", was.Others(), is.Others())
	return found
}

// walk visits this place and those under it. It goes into each pair of shapes
// once, which also ends a recursive schema.
func (at place) walk(visit func(place)) {
	seen := map[[2]*schema.Shape]bool{}
	for queue := []place{at}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		visit(next)
		if shapes := [2]*schema.Shape{next.was, next.is}; !seen[shapes] {
			seen[shapes] = true
			queue = append(queue, next.children()...)
		}
	}
}

// follow returns the places to which a reference's steps can lead.
func (at place) follow(steps []string) []place {
	reached := []place{at}
	for _, step := range steps {
		var next []place
		seen := map[[2]*schema.Shape]bool{}
		for _, from := range reached {
			children := from.children()
			declared := slices.ContainsFunc(children, func(child place) bool { return child.name == step })
			for _, child := range children {
				shapes := [2]*schema.Shape{child.was, child.is}
				if !seen[shapes] && (step == schema.AnyIndex || child.name == step || child.name == schema.AnyIndex && !declared) {
					seen[shapes], next = true, append(next, child)
				}
			}
		}
		reached = next
	}
	return reached
}

func orEmpty(shape *schema.Shape) *schema.Shape {
	if shape == nil {
		return &schema.Shape{}
	}
	return shape
}
