package jsonvalue

import (
	"bytes"
	"errors"
	"fmt"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// Reader steps through JSON text without building its value, for code that must
// keep the text's own bytes. The text must be Readable.
type Reader struct{ s scanner }

// NewReader starts before the text's one value.
func NewReader(text string) Reader { return Reader{scanner{text: text, lenient: true}} }

// Readable reports whether text is JSON within MaxDepth. Unlike Parse, it accepts what
// a model would read all the same: duplicate keys, invalid Unicode and huge numbers.
func Readable(text string) bool {
	strict, lenient := scanner{text: text}, scanner{text: text, lenient: true}
	return strict.skip() && strict.ended() ||
		lenient.skip() && lenient.ended() && Raw(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Check returns an error if text is not valid JSON, or if two parsers could read it differently. Numbers may be of
// any size. The error quotes none of the text, which may be sensitive.
func Check(text Raw) error {
	if Valid(text) {
		return nil
	}
	if s := (scanner{text: borrow(text), lenient: true}); !s.skip() && s.depth > MaxDepth {
		return ErrTooDeep
	}
	if text.IsValid() {
		return nil
	}
	if text.IsValid(jsontext.AllowDuplicateNames(true)) {
		return errors.New("an object has the same key twice")
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(text))
	_, err := decoder.ReadValue()
	return fmt.Errorf("the JSON is not valid at byte %d", Explain(err, int(decoder.InputOffset())).Offset)
}

// Token is a key or a value as it is written.
type Token struct {
	JSON  string
	Start int // its offset in the text
}

// End is the offset after the token.
func (t Token) End() int { return t.Start + len(t.JSON) }

// Text returns the content of a string or the digits of a number, and false for any other value.
func (t Token) Text() (string, bool) {
	switch c := t.JSON[0]; {
	case c == '"':
		s := scanner{text: t.JSON, lenient: true}
		text, _ := s.string() // Invalid Unicode has become U+FFFD.
		return text, true
	case c == '-' || c-'0' < 10:
		return t.JSON, true
	}
	return "", false
}

// Peek returns the first byte of the next value.
func (r *Reader) Peek() byte { return r.s.peek() }

// Offset is where the next value starts.
func (r *Reader) Offset() int {
	r.s.peek()
	return r.s.at
}

// Next consumes the next value, with all that it holds.
func (r *Reader) Next() Token {
	start := r.Offset()
	r.s.skip()
	return Token{r.s.text[start:r.s.at], start}
}

// Items stops before each item of the list that comes next, and yields its index.
// An item that the loop does not read is passed over. Any other value has no items.
func (r *Reader) Items() iter.Seq[int] {
	return func(yield func(int) bool) {
		index := -1
		r.children('[', ']', func() bool {
			index++
			return r.visit(func() bool { return yield(index) })
		})
	}
}

// Members is Items for an object, and yields each key, decoded and as it is written.
func (r *Reader) Members() iter.Seq2[string, Token] {
	return func(yield func(string, Token) bool) {
		r.children('{', '}', func() bool {
			start := r.Offset()
			name, _ := r.s.string()
			key := Token{r.s.text[start:r.s.at], start}
			r.s.take(':')
			return r.visit(func() bool { return yield(name, key) })
		})
	}
}

func (r *Reader) children(opening, closing byte, read func() bool) {
	if r.Peek() == opening {
		r.s.each(closing, read)
	}
}

func (r *Reader) visit(read func() bool) bool {
	start := r.Offset()
	return read() && (r.s.at > start || r.s.skip())
}
