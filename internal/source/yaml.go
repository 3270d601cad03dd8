package source

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// maxNodes bounds a file once its aliases are expanded.
const maxNodes = 1_000_000

const tooManyNodes = "the file is past the limit of a million YAML nodes"

// ParseYAML reads the documents of a file by the YAML 1.2 core schema, with
// aliases and merge keys resolved.
func ParseYAML(file *File) ([]*Node, Diagnostics) { return parseYAML(file, false) }

func parseYAML(file *File, strict bool) ([]*Node, Diagnostics) {
	text := file.Text
	if at := pastNodeLimit(text); at >= 0 {
		return nil, Diagnostics{file.At(at).Error("file-limit", tooManyNodes, "split the file")}
	}
	if documents, ok := parseInPieces(file, strict, pieceSize); ok {
		return documents, nil
	}
	if rest, declared := strings.CutPrefix(text, "%YAML 1.2"); declared {
		// The library accepts only 1.1. resolveScalar applies the types of 1.2.
		text = "%YAML 1.1" + rest
	}
	return newYAMLConverter(file, strict).documents(text, 0)
}

// documents reads the file's text, or a piece of it that lies at some depth.
func (c *yamlConverter) documents(text string, depth int) ([]*Node, Diagnostics) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []*Node
	for !c.stopped {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, append(c.problems, yamlSyntaxError(c.file, err))
		}
		for _, root := range document.Content {
			if node := c.node(root, depth); !node.Absent() {
				documents = append(documents, node)
			}
		}
	}
	if len(c.problems) > 0 {
		return nil, c.problems
	}
	return documents, nil
}

func yamlSyntaxError(file *File, err error) Diagnostic {
	pos, message := file.At(0), err.Error()
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		message = load.Message
		if load.Mark.Line > 0 {
			pos.Line, pos.Column = load.Mark.Line, max(load.Mark.Column, 1)
		} else {
			pos = file.At(load.Mark.Index)
		}
		if strings.Contains(message, "expected ':'") && load.ContextMark.Line > 0 {
			// The library notices only at the next line.
			pos.Line, pos.Column = load.ContextMark.Line, max(load.ContextMark.Column, 1)
		} else if load.ContextMsg != "" && load.ContextMark.Line > 0 && load.ContextMark.Line != pos.Line {
			message += fmt.Sprintf(" %s that starts on line %d", load.ContextMsg, load.ContextMark.Line)
		}
	}
	if strings.Contains(message, "depth") {
		return pos.Error("file-limit", jsonvalue.ErrTooDeep.Error(), "flatten the value")
	}
	return pos.Error("syntax", "not valid YAML: "+message, syntaxFix(file.Line(pos.Line-1), file.Line(pos.Line), message))
}

// expansion is an anchored node, converted once and shared by its aliases.
type expansion struct {
	node   *Node // nil while it is being converted
	size   int
	height int
}

type yamlConverter struct {
	file     *File
	strict   bool // common typing mistakes are errors
	anchored map[*yaml.Node]*expansion
	nodes    int
	deepest  int
	problems Diagnostics
	stopped  bool

	linesBefore int // of the file, before the text that is being read
}

func newYAMLConverter(file *File, strict bool) *yamlConverter {
	return &yamlConverter{file: file, strict: strict, anchored: map[*yaml.Node]*expansion{}}
}

func (c *yamlConverter) position(n *yaml.Node) Position {
	return Position{File: c.file, Line: c.linesBefore + n.Line, Column: n.Column}
}

func (c *yamlConverter) fail(n *yaml.Node, rule, message, fix string) {
	c.problems = append(c.problems, c.position(n).Error(rule, message, fix))
	c.stopped = c.stopped || len(c.problems) >= MaxProblems
}

// withinLimits counts nodes against the limits, and stops the conversion if one is exceeded.
func (c *yamlConverter) withinLimits(n *yaml.Node, size, depth int) bool {
	c.nodes, c.deepest = c.nodes+size, max(c.deepest, depth)
	switch {
	case c.stopped:
	case c.nodes > maxNodes:
		c.fail(n, "file-limit", tooManyNodes+", with aliases expanded", "split the file, or use fewer aliases")
	case depth > jsonvalue.MaxDepth:
		c.fail(n, "file-limit", jsonvalue.ErrTooDeep.Error(), "flatten the value")
	default:
		return true
	}
	c.stopped = true
	return false
}

func (c *yamlConverter) node(n *yaml.Node, depth int) *Node {
	if n.Kind == yaml.AliasNode {
		return c.alias(n, depth)
	}
	if n.Anchor == "" {
		return c.convert(n, depth)
	}
	anchor, nodesBefore, deepestBefore := &expansion{}, c.nodes, c.deepest
	c.anchored[n], c.deepest = anchor, depth
	node := c.convert(n, depth)
	*anchor = expansion{node: node, size: c.nodes - nodesBefore, height: c.deepest - depth}
	c.deepest = max(c.deepest, deepestBefore)
	return node
}

func (c *yamlConverter) alias(n *yaml.Node, depth int) *Node {
	anchor := c.anchored[n.Alias]
	if anchor == nil || anchor.node == nil {
		c.fail(n, "syntax", fmt.Sprintf("the alias *%s is inside its own anchor", n.Value), "use $ref for a schema that holds itself")
	} else if c.withinLimits(n, anchor.size, depth+anchor.height) {
		return anchor.node
	}
	return &Node{Pos: c.position(n)}
}

func (c *yamlConverter) convert(n *yaml.Node, depth int) *Node {
	node := &Node{Pos: c.position(n)}
	if n.Kind != yaml.ScalarNode {
		depth++
	}
	// Long text counts as many nodes, or aliases of it could fill the memory.
	const bytesPerNode = 64
	if !c.withinLimits(n, 1+len(n.Value)/bytesPerNode, depth) {
		return node
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") || c.strict && swallowsText(n) {
		c.fail(n, "syntax", fmt.Sprintf("YAML reads %s as a tag", n.Tag), fixTag)
	} else if c.strict {
		c.checkTypos(n)
	}
	switch n.Kind {
	case yaml.SequenceNode:
		node.Kind, node.Items = List, make([]*Node, len(n.Content))
		for i, item := range n.Content {
			node.Items[i] = c.node(item, depth)
		}
	case yaml.MappingNode:
		node.Kind, node.Fields = Map, c.fields(n, depth)
	default:
		if err := resolveScalar(n, node); err != nil {
			c.fail(n, "syntax", err.Error(), "write a smaller number, or put quotes around it if it is text")
		}
	}
	return node
}

func (c *yamlConverter) fields(n *yaml.Node, depth int) []Field {
	fields := make([]Field, 0, len(n.Content)/2)
	lines := make(map[string]int, len(n.Content)/2)
	var merged []Field
	for i := 0; i+1 < len(n.Content) && !c.stopped; i += 2 {
		keyNode := n.Content[i]
		key, value := c.node(keyNode, depth), c.node(n.Content[i+1], depth)
		name := key.asWritten()
		switch {
		case keyNode.Value == "<<" && keyNode.Style == 0:
			merged = append(merged, c.merged(keyNode, value)...)
		case key.Kind == List || key.Kind == Map:
			c.fail(keyNode, "syntax", "a key must be text", "put quotes around text that starts with { or [")
		case lines[name] > 0:
			c.fail(keyNode, "duplicate-key", fmt.Sprintf("the key %s is also on line %d", name, lines[name]),
				"keep one of them, or put --- between two documents")
		default:
			lines[name] = keyNode.Line
			fields = append(fields, Field{Name: name, Pos: c.position(keyNode), Value: value})
		}
	}
	for _, field := range merged {
		if lines[field.Name] == 0 {
			lines[field.Name] = field.Pos.Line
			fields = append(fields, field)
		}
	}
	return fields
}

func (c *yamlConverter) merged(key *yaml.Node, value *Node) []Field {
	sources := []*Node{value}
	if value.Kind == List {
		sources = value.Items
	}
	var fields []Field
	for _, from := range sources {
		if from.Kind != Map && !c.stopped {
			c.fail(key, "syntax", "<< merges maps, and this is "+from.Kind.String(), "point the alias at a map")
		}
		fields = append(fields, from.Fields...)
	}
	return fields
}
