package client

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// layout writes a value with the same formatting as the value that it replaces.
type layout struct {
	key func(name string) string // writes a key and the separator that follows it
	// item is the whitespace before each item, and end is the whitespace before the closing bracket.
	// Both are empty for a value on one line.
	item, end string
}

// like copies the line breaks and indentation of old, if old is a list with one item on each line.
func (l layout) like(old string) layout {
	if lines := strings.Split(old, "\n"); len(lines) > 2 && old[0] == '[' {
		l.item, l.end = "\n"+indentOf(lines[1]), "\n"+indentOf(lines[len(lines)-1])
	}
	return l
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func (l layout) write(n *source.Node) string {
	var items []string
	inner := layout{key: l.key}
	for _, item := range n.Items {
		items = append(items, inner.write(item))
	}
	for _, field := range n.Fields {
		items = append(items, l.key(field.Name)+inner.write(field.Value))
	}
	joined := strings.Join(items, ", ")
	if l.item != "" {
		joined = l.item + strings.Join(items, ","+l.item) + l.end
	}
	switch n.Kind {
	case source.List:
		return "[" + joined + "]"
	case source.Map:
		return "{" + joined + "}"
	case source.String:
		return quote(n.Text)
	case source.Null:
		return "null"
	}
	return n.Text
}

// quote writes a string that JSON and TOML read alike.
func quote(text string) string { return string(jsonvalue.Quote(text)) }
