package source

import (
	"errors"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// ParseJSON reads the JSON values of a file, one after another.
func ParseJSON(file *File) ([]*Node, Diagnostics) { return parseJSON(file, math.MaxInt) }

var errTooManyValues = errors.New("the file is past the limit of a million JSON keys and values")

func parseJSON(file *File, mostNodes int) ([]*Node, Diagnostics) {
	p := jsonParser{left: mostNodes, decoder: jsontext.NewDecoder(strings.NewReader(file.Text)), pos: Position{File: file, Line: 1, Column: 1}}
	var documents []*Node
	for {
		node, err := p.node()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			syntax := jsonvalue.Explain(err, p.offset)
			if errors.Is(err, jsonvalue.ErrTooDeep) || errors.Is(err, errTooManyValues) {
				return nil, Diagnostics{p.pos.Error("file-limit", err.Error(), "flatten the value, or split the file")}
			}
			return nil, Diagnostics{file.At(syntax.Offset).Error("syntax", syntax.Error(),
				"correct the JSON here; JSON allows no comments, single quotes or trailing commas")}
		}
		documents = append(documents, node)
	}
}

type jsonParser struct {
	decoder *jsontext.Decoder
	left    int // how many more nodes are allowed
	offset  int
	pos     Position // the position of offset; it only moves forward, so that a one-line file does not take quadratic time
}

func (p *jsonParser) advance() Position {
	text := p.pos.File.Text
	next := len(text) - len(strings.TrimLeft(text[p.decoder.InputOffset():], " \t\r\n,:"))
	passed := text[p.offset:next]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		p.pos.Line += strings.Count(passed, "\n")
		p.pos.Column, passed = 1, passed[last+1:]
	}
	p.pos.Column += utf8.RuneCountInString(passed)
	p.offset = next
	return p.pos
}

func (p *jsonParser) node() (*Node, error) {
	node := &Node{Pos: p.advance()}
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if p.decoder.StackDepth() > jsonvalue.MaxDepth {
		return nil, jsonvalue.ErrTooDeep
	}
	if p.left--; p.left < 0 {
		return nil, errTooManyValues
	}
	switch token.Kind() {
	case '"':
		node.Kind, node.Text = String, token.String()
	case '0':
		node.Kind, node.Text = Number, token.String()
		err = jsonvalue.CheckNumber(jsonvalue.Number(node.Text))
	case 't', 'f':
		node.Kind, node.Text = Bool, token.String()
	case '[':
		node.Kind = List
		err = p.readUntil(']', func(item *Node) error {
			node.Items = append(node.Items, item)
			return nil
		})
	case '{':
		node.Kind = Map
		err = p.readUntil('}', func(key *Node) error {
			value, err := p.node()
			node.Fields = append(node.Fields, Field{Name: key.Text, Pos: key.Pos, Value: value})
			return err
		})
	}
	return node, err
}

func (p *jsonParser) readUntil(end jsontext.Kind, each func(*Node) error) error {
	for p.decoder.PeekKind() != end {
		node, err := p.node()
		if err == nil {
			err = each(node)
		}
		if err != nil {
			return err
		}
	}
	_, err := p.decoder.ReadToken()
	return err
}
