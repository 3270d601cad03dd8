// Package jsonvalue reads and writes JSON without losing anything: numbers keep
// their digits, and text that two parsers could read differently is refused.
//
// A value is nil, a bool, a string, a Number, a []any or an Object.
package jsonvalue

import (
	"cmp"
	"errors"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting accepted in JSON, YAML and Cedar.
const MaxDepth = 128

// Raw is JSON text.
type Raw = jsontext.Value

// Object is a JSON object.
type Object = map[string]any

// Parse reads exactly one JSON value. It refuses duplicate keys, invalid UTF-8,
// deep nesting and huge numbers, with a *SyntaxError.
func Parse(text []byte) (any, error) {
	if value, ok := ParseText(string(text)); ok {
		return value, nil
	}
	return nil, cmp.Or(firstFault(text), &SyntaxError{Err: errors.New("it is not JSON")})
}

// ParseText is Parse for text that may well not be JSON. The value shares its memory.
func ParseText(text string) (any, bool) {
	p := parsers.Get().(*parser)
	p.scanner = scanner{text: text}
	value, ok := p.value()
	ok = ok && p.ended()
	clear(p.pending)
	p.text, p.pending = "", p.pending[:0]
	parsers.Put(p)
	return value, ok
}

// Unquote returns the text of a JSON string, and false for any other JSON.
func Unquote(value Raw) (string, bool) {
	s := scanner{text: borrow(value)}
	if s.peek() != '"' {
		return "", false
	}
	quoted, form := s.quoted()
	if form == verbatim {
		quoted = strings.Clone(quoted) // The caller may change its bytes.
	}
	text, ok := unescape(quoted, form)
	return text, ok && s.ended()
}

type parser struct {
	scanner
	pending []member // the members of the lists and objects being read, so that each of those is allocated once
}

type member struct {
	name  string
	value any
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *parser) value() (any, bool) {
	switch p.peek() {
	case '{':
		return p.object()
	case '[':
		return p.list()
	case '"':
		return p.string()
	}
	switch word, ok := p.bare(); word {
	case "true", "false":
		return word == "true", ok
	case "null":
		return nil, ok
	default:
		return Number(word), ok
	}
}

func (p *parser) keep(name string) bool {
	value, ok := p.value()
	p.pending = append(p.pending, member{name, value})
	return ok
}

func (p *parser) drop(from int) {
	clear(p.pending[from:])
	p.pending = p.pending[:from]
}

func (p *parser) object() (any, bool) {
	start := len(p.pending)
	if !p.each('}', func() bool { name, ok := p.name(); return ok && p.keep(name) }) {
		return nil, false
	}
	count := len(p.pending) - start
	object := make(Object, count)
	for _, m := range p.pending[start:] {
		object[m.name] = m.value
	}
	p.drop(start)
	return object, len(object) == count
}

func (p *parser) list() (any, bool) {
	start := len(p.pending)
	if !p.each(']', func() bool { return p.keep("") }) {
		return nil, false
	}
	list := make([]any, len(p.pending)-start)
	for i, m := range p.pending[start:] {
		list[i] = m.value
	}
	p.drop(start)
	return list, true
}
