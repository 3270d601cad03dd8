package source

import (
	"path"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Kind is the JSON type of a node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a map"}[k]
}

// Node is a JSON value that remembers its order and where it was written.
// Aliases share nodes, so a node is never changed. Methods accept a nil node,
// which is an absent value.
type Node struct {
	Kind   Kind
	Text   string // a scalar; a number in JSON's spelling, with the digits that were written
	Items  []*Node
	Fields []Field
	Pos    Position

	written string // an unquoted scalar as it was typed, if that differs from Text: 007, True
}

// Field is one entry of a map.
type Field struct {
	Name  string
	Pos   Position // of the key
	Value *Node
}

// Parse reads a YAML or JSON file, according to its extension, and returns the documents that are not empty. It is
// for the files that people type for Dogwood, so unlike ParseYAML it refuses common typing mistakes.
func Parse(file *File) ([]*Node, Diagnostics) {
	if strings.EqualFold(path.Ext(file.Name), ".json") {
		return parseJSON(file, maxNodes)
	}
	return parseYAML(file, true)
}

// Get returns the value of a key, or nil.
func (n *Node) Get(name string) *Node {
	if field := n.Field(name); field != nil {
		return field.Value
	}
	return nil
}

// Field returns the entry for a key, or nil.
func (n *Node) Field(name string) *Field {
	if n == nil {
		return nil
	}
	for i := range n.Fields {
		if n.Fields[i].Name == name {
			return &n.Fields[i]
		}
	}
	return nil
}

// Is reports whether the node is there and of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Absent reports whether the node is missing or null.
func (n *Node) Absent() bool { return n == nil || n.Kind == Null }

// Value converts the node to a new value of package jsonvalue.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case Bool:
		return n.Text == "true"
	case Number:
		return jsonvalue.Number(n.Text)
	case String:
		return n.Text
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Map:
		object := make(jsonvalue.Object, len(n.Fields))
		for _, field := range n.Fields {
			object[field.Name] = field.Value.Value()
		}
		return object
	}
	return nil
}

// JSON writes the node compactly, with keys in their written order.
func (n *Node) JSON() jsonvalue.Raw { return n.appendJSON(nil) }

func (n *Node) appendJSON(out []byte) []byte {
	if n.Absent() {
		return append(out, "null"...)
	}
	switch n.Kind {
	case String:
		return jsonvalue.AppendQuote(out, n.Text)
	case List:
		out = append(out, '[')
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendJSON(out)
		}
		return append(out, ']')
	case Map:
		out = append(out, '{')
		for i, field := range n.Fields {
			if i > 0 {
				out = append(out, ',')
			}
			out = field.Value.appendJSON(append(jsonvalue.AppendQuote(out, field.Name), ':'))
		}
		return append(out, '}')
	}
	return append(out, n.Text...)
}
