package jsonvalue

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrTooDeep reports nesting past MaxDepth.
var ErrTooDeep = fmt.Errorf("nesting is past the limit of %d levels", MaxDepth)

// SyntaxError says why and where JSON text was refused.
type SyntaxError struct {
	Offset int // in bytes
	Err    error
}

func (e *SyntaxError) Error() string { return e.Err.Error() }
func (e *SyntaxError) Unwrap() error { return e.Err }

// firstFault reads text with jsontext and returns the first error, or nil if the text is valid.
func firstFault(text []byte) *SyntaxError {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		token, err := decoder.ReadToken()
		switch {
		case err != nil:
		case decoder.StackDepth() > MaxDepth:
			err = ErrTooDeep
		case token.Kind() == '0':
			err = CheckNumber(Number(token.String()))
		}
		if err == nil && decoder.StackDepth() == 0 {
			if err = End(decoder); err == nil {
				return nil
			}
		}
		if err != nil {
			return Explain(err, int(decoder.InputOffset()))
		}
	}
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
			err = fmt.Errorf("the key %.60q appears twice", syntax.JSONPointer.LastToken())
		} else if strings.Contains(err.Error(), "surrogate pair") {
			// The library quotes what follows, which may be a sensitive value.
			err = errors.New(`a \u escape is half of a surrogate pair`)
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the JSON ends too early")
	}
	return &SyntaxError{Offset: offset, Err: err}
}
