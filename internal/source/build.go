package source

import (
	"slices"
	"strconv"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// NewText returns a string.
func NewText(text string) *Node { return &Node{Kind: String, Text: text} }

// NewTextIfAny returns a string, or nil for an empty one.
func NewTextIfAny(text string) *Node {
	if text == "" {
		return nil
	}
	return NewText(text)
}

// NewBool returns true or false.
func NewBool(value bool) *Node { return &Node{Kind: Bool, Text: strconv.FormatBool(value)} }

// NewList returns a list.
func NewList(items ...*Node) *Node { return &Node{Kind: List, Items: items} }

// NewTexts returns a list of strings.
func NewTexts(texts []string) *Node {
	list := NewList()
	for _, text := range texts {
		list.Items = append(list.Items, NewText(text))
	}
	return list
}

// NewMap returns a map, without the entries that have no value.
func NewMap(entries ...Field) *Node {
	return &Node{Kind: Map, Fields: slices.DeleteFunc(entries, func(f Field) bool { return f.Value == nil })}
}

// Entry returns an entry for NewMap.
func Entry(name string, value *Node) Field { return Field{Name: name, Value: value} }

// With returns a copy of a map in which a key has this value. A key that it had keeps its place.
func (n *Node) With(name string, value *Node) *Node {
	changed := NewMap(slices.Clone(n.Entries())...)
	if field := changed.Field(name); field != nil {
		field.Value = value
		return NewMap(changed.Fields...)
	}
	return NewMap(append(changed.Fields, Entry(name, value))...)
}

// Without returns a copy of a map that lacks these keys.
func (n *Node) Without(names ...string) *Node {
	return NewMap(slices.DeleteFunc(slices.Clone(n.Entries()), func(f Field) bool { return slices.Contains(names, f.Name) })...)
}

// Entries returns the entries of a map.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Elements returns the items of a list.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// First returns the value of the first of the keys that is there and not null.
func (n *Node) First(names ...string) *Node {
	for _, name := range names {
		if value := n.Get(name); !value.Absent() {
			return value
		}
	}
	return nil
}

// Scalar returns a scalar's text, or "".
func (n *Node) Scalar() string {
	if n.Absent() {
		return ""
	}
	return n.Text
}

// IsTrue reports whether the node is the boolean true.
func (n *Node) IsTrue() bool { return n.Is(Bool) && n.Text == "true" }

// Equal reports whether two nodes hold the same JSON value.
func (n *Node) Equal(other *Node) bool { return jsonvalue.Equal(n.Value(), other.Value()) }
