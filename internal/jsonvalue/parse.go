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
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Parse reads exactly one JSON value. It refuses duplicate keys, invalid UTF-8,
// deep nesting and huge numbers, with a *SyntaxError.
func Parse(text []byte) (any, error) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.input = *bytes.NewBuffer(text)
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

func (p *parser) value() (any, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		number := Number(token.String())
		return number, CheckNumber(number)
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
	if p.decoder.StackDepth() > MaxDepth {
		return nil, ErrTooDeep
	}
	object := Object{}
	for {
		token, err := p.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name, before := token.String(), len(object)
		if object[name], err = p.value(); err != nil {
			return nil, err
		}
		if len(object) == before {
			return nil, duplicateKey(name)
		}
	}
}

func (p *parser) list() (any, error) {
	if p.decoder.StackDepth() > MaxDepth {
		return nil, ErrTooDeep
	}
	list := []any{}
	for p.decoder.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := p.decoder.ReadToken()
	return list, err
}
