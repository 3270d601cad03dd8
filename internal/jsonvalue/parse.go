// Package jsonvalue reads and writes JSON without losing anything: numbers keep
// their digits, and text that two parsers could read differently is refused.
//
// A value is nil, a bool, a string, a Number, a []any or an Object.
package jsonvalue

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting accepted in JSON, YAML and Cedar.
const MaxDepth = 128

// Raw is JSON text.
type Raw = jsontext.Value

// Object is a JSON object.
type Object = map[string]any

// ErrTooDeep reports nesting past MaxDepth.
var ErrTooDeep = fmt.Errorf("nesting is past the limit of %d levels", MaxDepth)

// SyntaxError says why and where JSON text was refused.
type SyntaxError struct {
	Offset int // in bytes
	Err    error
}

func (e *SyntaxError) Error() string { return e.Err.Error() }
func (e *SyntaxError) Unwrap() error { return e.Err }

type parser struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
	text    string // a copy of the input, which most strings and numbers are slices of
	items   []any  // of the lists being read, so that each is allocated once
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Parse reads exactly one JSON value. It refuses duplicate keys, invalid UTF-8,
// deep nesting and huge numbers, with a *SyntaxError.
func Parse(text []byte) (any, error) {
	p := parsers.Get().(*parser)
	defer p.release()
	p.input, p.text = *bytes.NewBuffer(text), string(text)
	// The map that is being filled finds duplicates for free.
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true))
	value, err := p.value()
	if err == nil {
		err = End(&p.decoder)
	}
	if err != nil {
		return nil, Explain(err, int(p.decoder.InputOffset()))
	}
	return value, nil
}

func (p *parser) release() {
	clear(p.items)
	p.text, p.items = "", p.items[:0]
	parsers.Put(p)
}

// End checks that the decoder has nothing left to read.
func End(decoder *jsontext.Decoder) error {
	_, err := decoder.ReadToken()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	return errors.New("there is more text after the JSON value")
}

// Explain rewords a decoder's error for people. The offset stands in when the
// error has none of its own.
func Explain(err error, offset int) *SyntaxError {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
		if errors.Is(err, jsontext.ErrDuplicateName) {
			err = duplicateKey(syntax.JSONPointer.LastToken())
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the JSON ends too early")
	}
	return &SyntaxError{Offset: offset, Err: err}
}

func duplicateKey(name string) error { return fmt.Errorf("the key %.60q appears twice", name) }

// scalar reads the next string or number.
func (p *parser) scalar() (string, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(p.decoder.InputOffset())
	switch {
	case raw[0] != '"':
		return p.text[end-len(raw) : end], nil
	case bytes.IndexByte(raw, '\\') < 0:
		return p.text[end-len(raw)+1 : end-1], nil
	}
	unquoted, err := jsontext.AppendUnquote(make([]byte, 0, 64), raw)
	return string(unquoted), err
}

func (p *parser) value() (any, error) {
	switch p.decoder.PeekKind() {
	case '"':
		return p.scalar()
	case '0':
		number, err := p.scalar()
		if err == nil {
			err = CheckNumber(Number(number))
		}
		return Number(number), err
	}
	token, err := p.decoder.ReadToken()
	switch {
	case err != nil:
		return nil, err
	case p.decoder.StackDepth() > MaxDepth:
		return nil, ErrTooDeep
	}
	switch token.Kind() {
	case 't', 'f':
		return token.Bool(), nil
	case '{':
		return p.object()
	case '[':
		return p.list()
	}
	return nil, nil
}

func (p *parser) object() (any, error) {
	object := Object{}
	for p.decoder.PeekKind() == '"' {
		name, err := p.scalar()
		before := len(object)
		if err == nil {
			object[name], err = p.value()
		}
		if err != nil {
			return nil, err
		}
		if len(object) == before {
			return nil, duplicateKey(name)
		}
	}
	_, err := p.decoder.ReadToken() // Anything but } is an error here.
	return object, err
}

func (p *parser) list() (any, error) {
	start := len(p.items)
	for p.decoder.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		p.items = append(p.items, item)
	}
	list := append([]any{}, p.items[start:]...)
	clear(p.items[start:])
	p.items = p.items[:start]
	_, err := p.decoder.ReadToken()
	return list, err
}

// Unquote returns the text of a JSON string, and false for any other JSON.
func Unquote(value Raw) ([]byte, bool) {
	if value = bytes.TrimSpace(value); value.Kind() != '"' {
		return nil, false
	}
	text, err := jsontext.AppendUnquote(make([]byte, 0, len(value)), value)
	return text, err == nil
}
