package prove

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// alphabet renames the characters beyond ASCII, because z3's end at U+2FFFF,
// and the backslash, which z3 prints in a way that cannot be read back.
//
// Nothing is lost. Cedar and the schema facts can tell a character only from
// those that they mention, so a call can be rewritten, with the same outcome, to
// use one unmentioned character for each distinct string in it.
type alphabet struct {
	codes map[rune]rune // z3's, for each mentioned character
	runes map[rune]rune // the reverse, and also for those that z3 made up
	spare rune          // the last character given to one that z3 made up
}

const (
	firstCode    = 0x100
	maxMentioned = 0x20000 // This leaves z3 tens of thousands of unmentioned ones.
)

func (a *alphabet) code(r rune) rune {
	if _, known := a.codes[r]; !known {
		if a.codes == nil {
			a.codes, a.runes = map[rune]rune{}, map[rune]rune{}
		}
		code := r
		if r >= utf8.RuneSelf || r == '\\' {
			code = firstCode + rune(len(a.codes))
		}
		a.codes[r], a.runes[code] = code, r
	}
	return a.codes[r]
}

// character reads one of z3's. An unmentioned one that is hard to read becomes
// an unmentioned letter.
func (a *alphabet) character(code rune) rune {
	if r, known := a.runes[code]; known {
		return r
	}
	if ' ' <= code && code <= '~' && code != '\\' {
		return code
	}
	for a.spare = max(a.spare+1, 'à'); a.codes[a.spare] != 0 || !unicode.IsLetter(a.spare) && a.spare < 0x20000; {
		a.spare++
	}
	if a.runes == nil {
		a.runes = map[rune]rune{}
	}
	a.runes[code] = a.spare
	return a.spare
}

// quote writes a string literal.
func (s *script) quote(text string) string {
	var literal strings.Builder
	for _, r := range text {
		if code := s.alphabet.code(r); ' ' <= code && code <= '~' && code != '"' {
			literal.WriteRune(code)
		} else {
			fmt.Fprintf(&literal, `\u{%x}`, code)
		}
	}
	if len(s.alphabet.codes) > maxMentioned {
		s.unencoded("text with so many different characters")
	}
	return `"` + literal.String() + `"`
}

var quotedCharacter = lazy.Regexp(`(?s)\\u\{[0-9a-f]{1,5}\}|""|.`)

// unquote reads a string literal of z3's.
func (s *script) unquote(literal string) string {
	literal = strings.TrimSuffix(strings.TrimPrefix(literal, `"`), `"`)
	return quotedCharacter.ReplaceAllStringFunc(literal, func(character string) string {
		code := int64(character[0])
		if digits, escaped := strings.CutPrefix(character, `\u{`); escaped {
			code, _ = strconv.ParseInt(strings.TrimSuffix(digits, "}"), 16, 32)
		}
		return string(s.alphabet.character(rune(code)))
	})
}

var (
	piece     = lazy.Regexp(`\(_ Char (\d+)\)|"((?:[^"]|"")*)"`)
	pieceGlue = lazy.Regexp(`^(?:\(str\.\+\+|\(seq\.unit|[\s)])+$`)
)

// joined writes as one literal a string that z3 has printed in pieces, as it does
// with a function's values. Any other value is returned as it is.
func joined(printed string) string {
	if !pieceGlue.MatchString(piece.ReplaceAllString(printed, "")) {
		return printed
	}
	var literal strings.Builder
	for _, match := range piece.FindAllStringSubmatch(printed, -1) {
		if code, err := strconv.Atoi(match[1]); err == nil {
			fmt.Fprintf(&literal, `\u{%x}`, code)
		}
		literal.WriteString(match[2])
	}
	return `"` + literal.String() + `"`
}

// like tests a string against a pattern.
func (s *script) like(subject string, pattern types.Pattern) string {
	literals := literalsOf(pattern)
	if len(literals) == 1 {
		return s.same(subject, s.quote(literals[0]))
	}
	var parts, quoted []string
	for i, literal := range literals {
		quoted = append(quoted, s.quote(literal))
		if i > 0 {
			parts = append(parts, anyText)
		}
		if literal != "" {
			parts = append(parts, "(str.to_re "+s.quote(literal)+")")
		}
	}
	if len(parts) == 1 {
		return yes
	}
	term := s.test("str.in_re", subject, "(re.++ "+strings.Join(parts, " ")+")")
	s.noteMatch(subject, term, quoted...)
	return term
}

const anyText = "(re.* re.allchar)"

// literalsOf splits a pattern at its wildcards. Its JSON form is the only view
// that cedar-go gives of its parts.
func literalsOf(pattern types.Pattern) []string {
	text, _ := pattern.MarshalJSON() // It fails only on invalid UTF-8, which does not parse.
	parsed, _ := jsonvalue.Parse(text)
	parts, _ := parsed.([]any)
	literals := []string{""}
	for _, part := range parts {
		if literal, ok := part.(jsonvalue.Object); ok {
			literals[len(literals)-1], _ = literal["Literal"].(string)
		} else {
			literals = append(literals, "")
		}
	}
	return literals
}
