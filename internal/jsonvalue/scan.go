package jsonvalue

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// scanner steps through JSON, and says only whether it is valid. It exists for speed: reading JSON takes half of a
// replay's time, and jsontext is slow on results, which are mostly strings full of \". jsontext still decodes all
// other escapes and supplies every error message. Tests check that the two accept the same texts.
type scanner struct {
	text   string
	at     int
	depth  int
	spaced bool // some white space has been skipped
	// lenient turns off the checks of keys, escapes, Unicode and the size of numbers.
	lenient bool
}

// borrow views bytes as a string, for as long as nobody changes them.
func borrow(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Valid reports whether Parse would accept the text.
func Valid(text []byte) bool {
	s := scanner{text: borrow(text)}
	return s.skip() && s.ended()
}

// Compact removes the white space from JSON, in place. It reports whether the text is valid, with no
// duplicate key or invalid UTF-8.
func Compact(value *Raw) bool {
	s := scanner{text: borrow(*value)}
	return s.skip() && s.ended() && !s.spaced || value.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)) == nil
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
		s.spaced = true
	}
	return 0
}

func (s *scanner) ended() bool { return s.peek() == 0 && s.at == len(s.text) }

// take consumes the next byte, if it is c.
func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

// each reads the list or object that starts here, with one call for each item or member.
func (s *scanner) each(closing byte, read func() bool) bool {
	s.at++
	if s.depth++; s.depth > MaxDepth {
		return false
	}
	for more := s.peek() != closing; more; more = s.take(',') {
		if !read() {
			return false
		}
	}
	s.depth--
	return s.take(closing)
}

// nextString reads the next value, if it is a string.
func (s *scanner) nextString() (string, bool) {
	if s.peek() != '"' {
		return "", false
	}
	return s.string()
}

// name reads a key and its colon.
func (s *scanner) name() (string, bool) {
	name, ok := s.nextString()
	return name, ok && s.take(':')
}

// skipObject consumes the object that starts here, and refuses a duplicate key.
func (s *scanner) skipObject() bool {
	var few [16]string
	var rest map[string]bool
	count := 0
	return s.each('}', func() bool {
		name, ok := s.name()
		if !ok || slices.Contains(few[:count], name) || rest != nil && rest[name] {
			return false
		}
		switch {
		case count < len(few):
			few[count] = name
			count++
		case rest == nil:
			rest = map[string]bool{name: true}
		default:
			rest[name] = true
		}
		return s.skip()
	})
}

// skip consumes one value.
func (s *scanner) skip() bool {
	switch s.peek() {
	case '{':
		if s.lenient {
			return s.each('}', func() bool { return s.peek() == '"' && s.skip() && s.take(':') && s.skip() })
		}
		return s.skipObject()
	case '[':
		return s.each(']', s.skip)
	case '"':
		quoted, form := s.quoted()
		if form == escaped && !s.lenient {
			_, ok := unescape(quoted, form)
			return ok
		}
		return form != broken
	}
	_, ok := s.bare()
	return ok
}

// bare reads a number, true, false or null.
func (s *scanner) bare() (string, bool) {
	start := s.at
	if rest := s.text[start:]; rest != "" && rest[0] >= 'f' {
		for _, word := range [...]string{"true", "false", "null"} {
			if strings.HasPrefix(rest, word) {
				s.at += len(word)
				return word, true
			}
		}
	}
	s.either('-', '-')
	ok := (s.either('0', '0') || s.digits()) && (!s.either('.', '.') || s.digits())
	if !ok || !s.either('e', 'E') {
		return s.text[start:s.at], ok && (s.lenient || s.at-start <= MaxNumber)
	}
	s.either('+', '-')
	ok = s.digits() && (s.lenient || CheckNumber(Number(s.text[start:s.at])) == nil)
	return s.text[start:s.at], ok
}

func (s *scanner) either(a, b byte) bool {
	if s.at == len(s.text) || s.text[s.at] != a && s.text[s.at] != b {
		return false
	}
	s.at++
	return true
}

func (s *scanner) digits() bool {
	start := s.at
	for s.at < len(s.text) && s.text[s.at]-'0' < 10 {
		s.at++
	}
	return s.at > start
}
