package client

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

type tomlSyntax struct{}

// statement is a table's header, or a key with its value.
type statement struct {
	table      []string     // the table that a header opens, or that a key belongs to
	path       []string     // the full key path, from the top of the file
	value      *source.Node // nil for a header
	comments   []string     // the comments inside the value
	start, end int
	valueStart int
}

func statementsOf(text string) ([]statement, error) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(text))
	var all []statement
	var table []string
	for parser.NextExpression() {
		n := parser.Expression()
		if n.Kind == unstable.Comment {
			continue
		}
		key, start, end := keyOf(n)
		s := statement{table: table, path: slices.Concat(table, key), start: start}
		if n.Kind == unstable.KeyValue {
			s.value, s.end = s.nodeOf(n.Value()), int(n.Raw.Offset+n.Raw.Length)
			s.valueStart = len(text) - len(strings.TrimLeft(text[end:], " \t="))
		} else {
			table = key
			s.table, s.path = key, key
			s.start, s.end = strings.LastIndexByte(text[:start], '['), end+strings.IndexByte(text[end:], ']')+1
		}
		all = append(all, s)
	}
	return all, parser.Error()
}

func keyOf(n *unstable.Node) (key []string, start, end int) {
	for parts := n.Key(); parts.Next(); {
		part := parts.Node()
		if key == nil {
			start = int(part.Raw.Offset)
		}
		key, end = append(key, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return key, start, end
}

// nodeOf converts a TOML value. Numbers and dates keep their original text, because they are only ever written back.
func (s *statement) nodeOf(n *unstable.Node) *source.Node {
	node := &source.Node{Kind: source.Number, Text: string(n.Data)}
	switch n.Kind {
	case unstable.String:
		return source.NewText(string(n.Data))
	case unstable.Bool:
		node.Kind = source.Bool
	case unstable.Array:
		node = source.NewList()
	case unstable.InlineTable:
		node = source.NewMap()
	}
	for children := n.Children(); children.Next(); {
		switch child := children.Node(); child.Kind {
		case unstable.Comment:
			s.comments = append(s.comments, string(child.Data))
			s.nodeOf(child) // The parser makes the comments on the following lines children of this one.
		case unstable.KeyValue:
			key, _, _ := keyOf(child)
			node = withValueAt(node, key, s.nodeOf(child.Value()))
		default:
			node.Items = append(node.Items, s.nodeOf(child))
		}
	}
	return node
}

// parse returns only the mcp_servers table.
// The rest of the file is never edited, and may hold types that a Node cannot, such as arrays of tables.
func (tomlSyntax) parse(text string) (*source.Node, error) {
	if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := at.Position()
			return nil, fmt.Errorf("line %d, column %d: %w", line, column, err)
		}
		return nil, err
	}
	statements, err := statementsOf(text)
	document := source.NewMap()
	for _, s := range statements {
		switch {
		case s.path[0] != "mcp_servers":
		case s.value != nil:
			document = withValueAt(document, s.path, s.value)
		case valueAt(document, s.path) == nil:
			document = withValueAt(document, s.path, source.NewMap())
		}
	}
	return document, err
}

var bareKey = lazy.Regexp(`^[\w-]+$`)

func tomlKey(parts ...string) string {
	written := slices.Clone(parts)
	for i, part := range parts {
		if !bareKey.MatchString(part) {
			written[i] = quote(part)
		}
	}
	return strings.Join(written, ".") + " = "
}

func within(path, outer []string) bool {
	return len(path) >= len(outer) && slices.Equal(path[:len(outer)], outer)
}

func (tomlSyntax) set(text string, path []string, value *source.Node) (string, error) {
	statements, err := statementsOf(text)
	if err != nil {
		return "", err
	}
	inline, parent := layout{key: func(name string) string { return tomlKey(name) }}, path[:len(path)-1]
	// Going backwards means that a removal does not shift the offsets that are still to be used.
	for _, s := range slices.Backward(statements) {
		switch {
		case value == nil && within(s.path, path):
			text = s.replace(text, "")
		case s.value != nil && within(path, s.path):
			changed := inline.like(text[s.valueStart:s.end]).write(withValueAt(s.value, path[len(s.path):], value))
			return s.replace(text, text[s.start:s.valueStart]+changed), nil
		}
	}
	if value == nil {
		return text, nil
	}
	for _, s := range slices.Backward(statements) {
		if within(s.path, parent) && len(s.table) <= len(parent) {
			end := s.end + strings.IndexByte(text[s.end:]+"\n", '\n')
			return text[:end] + "\n" + s.indent(text) + tomlKey(path[len(s.table):]...) + inline.write(value) + text[end:], nil
		}
	}
	return "", errors.New("its table has no keys of its own")
}

func (s statement) indent(text string) string {
	return indentOf(text[strings.LastIndexByte(text[:s.start], '\n')+1:])
}

// replace substitutes other text for a statement. Comments from inside the statement move above it.
// Removing a statement leaves no empty line.
func (s statement) replace(text, with string) string {
	before, after := text[:s.start], text[s.end:]
	for _, comment := range s.comments {
		before += comment + "\n" + s.indent(text)
	}
	if with == "" {
		if after = strings.TrimLeft(after, " \t"); !strings.HasPrefix(after, "#") {
			before, after = strings.TrimRight(before, " \t"), strings.TrimPrefix(after, "\n")
		}
	}
	return before + with + after
}
