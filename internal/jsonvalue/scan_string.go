package jsonvalue

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// stringForm says what it takes to decode a string.
type stringForm int

const (
	verbatim   stringForm = iota
	quotesOnly            // its only escape is \"
	escaped               // it has other escapes, which are not checked yet
	broken
)

func (s *scanner) string() (string, bool) { return unescape(s.quoted()) }

func unescape(quoted string, form stringForm) (string, bool) {
	switch form {
	case verbatim:
		return quoted[1 : len(quoted)-1], true
	case quotesOnly:
		return withoutSlashes(quoted[1 : len(quoted)-1]), true
	case escaped:
		out, err := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
		return borrow(out), err == nil
	}
	return "", false
}

// Strings are read eight bytes at a time. In a mask, the top bit of a byte marks that byte.
const (
	ones = 0x0101010101010101
	tops = 0x80 * ones
	lows = 0x7f * ones
)

func wordOf(text string) uint64 { return binary.LittleEndian.Uint64([]byte(text[:8])) }

// matchBytes returns a mask of the bytes in word that are equal to c.
func matchBytes(word, c uint64) uint64 { return ^(word&lows ^ c*ones + lows | word) & tops }

func withoutSlashes(text string) string {
	out, length := make([]byte, len(text)+8), 0
	for len(text) >= 8 {
		word := wordOf(text)
		binary.LittleEndian.PutUint64(out[length:], word)
		kept := bits.TrailingZeros64(matchBytes(word, '\\')) / 8
		length, text = length+kept, text[min(kept+1, 8):]
	}
	for _, c := range []byte(text) {
		if out[length] = c; c != '\\' {
			length++
		}
	}
	return borrow(out[:length])
}

// quoted reads the string that starts here.
func (s *scanner) quoted() (string, stringForm) {
	start, form := s.at, verbatim
	for s.at++; s.at < len(s.text); {
		length, slashes, wide := plainRun(s.text[s.at:])
		if wide && !s.lenient && !utf8.ValidString(s.text[s.at:s.at+length]) {
			break
		}
		if s.at += length; slashes {
			form = max(form, quotesOnly)
		}
		switch rest := s.text[s.at:]; {
		case strings.HasPrefix(rest, `"`):
			s.at++
			return s.text[start:s.at], form
		case len(rest) > 1 && rest[0] == '\\':
			s.at, form = s.at+2, escaped
		default:
			return "", broken
		}
	}
	return "", broken
}

// plainRun measures text up to its first bare quote, control character, or escape
// other than \". It says whether the run holds a \", and a byte that is not ASCII.
func plainRun(text string) (length int, slashes, wide bool) {
	var carry, anySlash, anyWide uint64
	for rest := text; ; rest = rest[8:] {
		var word uint64
		if len(rest) >= 8 {
			word = wordOf(rest)
		} else {
			for i := len(rest) - 1; i >= 0; i-- { // The zeros above it end the run.
				word = word<<8 | uint64(rest[i])
			}
		}
		slash := matchBytes(word, '\\')
		afterSlash := slash<<8 | carry
		stops := matchBytes(word, '"') ^ afterSlash | ^(word&lows+0x60*ones|word)&tops
		if stops == 0 {
			carry, anySlash, anyWide = slash>>56, anySlash|slash, anyWide|word
			continue
		}
		before := stops&-stops - 1
		if length = len(text) - len(rest) + bits.TrailingZeros64(stops)/8; afterSlash&(before+1) != 0 {
			length--
		}
		return length, anySlash|slash&before != 0, (anyWide|word&before)&tops != 0
	}
}
