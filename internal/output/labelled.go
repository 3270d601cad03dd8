package output

import (
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// findLabelled appends the values that follow the field's name in text that is
// not JSON: name: value, 'name': 'value', name=value or <name>value</name>.
func (f *field) findLabelled(spans []span, text, lowered string) []span {
	for _, spelling := range f.spellings {
		spans = f.findAfter(spans, text, lowered, spelling)
	}
	return spans
}

func (f *field) findAfter(spans []span, text, lowered, spelling string) []span {
	for at := 0; spelling != ""; {
		found := strings.Index(lowered[at:], spelling)
		if found < 0 {
			break
		}
		name := at + found
		at = name + len(spelling)
		if joined(text, name) || byteAt(text, name-1) == '_' {
			continue
		}
		start, end := labelledValue(text, name, at)
		if start >= end {
			continue
		}
		at = end
		value, with := text[start:end], Mask
		if !strings.ContainsAny(value[:1], "{[(\n") {
			with = f.mask(value)
		}
		if value != with {
			spans = append(spans, span{start: start, end: end, with: with})
		}
	}
	return spans
}

// labelledValue locates the value of the name at text[name:at], if it has one.
func labelledValue(text string, name, at int) (start, end int) {
	if start, end, isElement := elementValue(text, name, at); isElement {
		return start, end
	}
	if paired := pairedValue(text, at); paired > at {
		name, at = paired-len("value"), paired
	}
	at = skipAny(text, at, "\\\"'`* \t")
	sign := byteAt(text, at)
	if sign != ':' && sign != '=' || byteAt(text, at+1) == sign {
		return 0, 0
	}
	if at++; sign == '=' && byteAt(text, at) == '>' {
		at++
	} else if strings.HasPrefix(text[at:], "** ") { // the end of a bold label
		at += 2
	}
	start = skipAny(text, at, " \t")
	if c := byteAt(text, start+1); strings.IndexByte("bu", byteAt(text, start)) >= 0 && (c == '\'' || c == '"') {
		start++ // a Python literal's prefix
	}
	if open := skipAny(text, start, `\`); byteAt(text, open) == '"' || byteAt(text, open) == '\'' {
		if end = closingQuote(text, open); end < len(text) {
			end -= open - start
		}
		return open + 1, end
	}
	// A value may be written with its type, as in datetime.date(1971, 12, 25) or &Name{Ann, Lee}.
	if open := skipName(text, skipAny(text, start, "&")); open > start && strings.IndexByte("{[(", byteAt(text, open)) >= 0 {
		end = skipBracketed(text, open)
	}
	switch c := byteAt(text, start); c {
	case '{', '[', '(':
		end = skipBracketed(text, start)
		if c != '(' {
			return start, end
		}
	case '\r', '\n', '|', '>':
		if line := skipAny(text, start, "|>+-\r"); byteAt(text, line) == '\n' {
			return indentedBlock(text, name, line)
		}
	}
	end = bareValueEnd(text, start, max(start, end), sign)
	if sign == ':' {
		end = max(end, continuedEnd(text, name))
	}
	return start, end
}

// nameThenValue matches from a pair's name to the word value, in YAML, XML or a printed dictionary.
var nameThenValue = lazy.Regexp(`^(?:\\*["'],?\s+|\\*["'],|,? *\r?\n\s*|, *)\\*["']?[Vv]alue\b`)

// pairedValue handles pairs such as `name: pin, value: 1`.
// Given the offset after "pin", it returns the offset after "value", where the search for the value continues. Otherwise it returns at.
func pairedValue(text string, at int) int {
	return at + len(nameThenValue().FindString(prefix(text[at:], maxLabel)))
}

// elementValue locates what an XML element holds, whatever its prefix and attributes.
// An empty element's value is in its attributes: <name value="1"/>.
func elementValue(text string, name, at int) (start, end int, isElement bool) {
	if quote := byteAt(text, at); (quote == '"' || quote == '\'') && byteAt(text, at+1) == '>' && strings.HasSuffix(text[:name], "="+string(quote)) {
		return at + 2, at + 2 + indexOrEnd(text[at+2:], "<"), true // <field name="pin">1</field>
	}
	tag := name
	if byteAt(text, name-1) == ':' {
		tag = len(strings.TrimRightFunc(text[:name-1], inName))
	}
	if byteAt(text, tag-1) != '<' || strings.IndexByte("> \t\r\n", byteAt(text, at)) < 0 {
		return 0, 0, false
	}
	start = at + strings.IndexAny(text[at:], "<>") + 1
	if start == at || text[start-1] != '>' || start > at+1 && !strings.Contains(text[at:start], "=") {
		return 0, 0, false
	}
	if text[start-2] == '/' {
		return skipSpace(text, at), start - 2, true
	}
	return start, start + indexOrEnd(text[start:], "</"+text[tag:at]), true
}

func inName(r rune) bool {
	return r < utf8.RuneSelf && isAlnum(byte(r)) || r == '_' || r == '.' || r == '-'
}

func skipName(text string, at int) int {
	return len(text) - len(strings.TrimLeftFunc(text[at:], inName))
}

// continuedEnd returns the end of the lines that are indented under a name that starts its line, or 0 if there are none.
// In YAML such lines hold a long value, or a value that follows a comment or a tag.
func continuedEnd(text string, name int) int {
	line := len(strings.TrimRight(text[:name], " \t-"))
	if line > 0 && text[line-1] != '\n' {
		return 0
	}
	newline := name + indexOrEnd(text[name:], "\n")
	if newline == len(text) || skipAny(text, newline+1, " \t")-newline-1 <= name-line {
		return 0
	}
	_, end := indentedBlock(text, name, newline)
	return end
}

// bareValueEnd returns the end of an unquoted value, or start if the value needs no mask.
// It prefers to hide too much, because names and addresses contain spaces.
func bareValueEnd(text string, start, from int, sign byte) int {
	if strings.HasPrefix(text[start:], Mask+" ") {
		return start
	}
	stops := ",;}])\r\n，；。"
	if sign == '=' && text[start-1] == '=' {
		stops += "& \t"
	}
	end := len(text)
	if stop := strings.IndexAny(text[from:], stops); stop >= 0 {
		end = from + stop
	}
	value := strings.TrimRight(text[start:end], " \t")
	if isNull(value) {
		return start
	}
	return start + len(value)
}

var isNull = oneOf("null NULL None nil")

// indentedBlock locates the lines that belong to a name by YAML's rules
// of indentation. newline is the offset of the end of the name's line.
func indentedBlock(text string, name, newline int) (start, end int) {
	line := strings.LastIndexByte(text[:name], '\n') + 1
	indent := skipAny(text, line, " \t-") - line
	start = skipSpace(text, newline)
	for end = newline; end < len(text); {
		first := skipAny(text, end+1, " \t")
		if depth := first - end - 1; end > newline && (depth < indent || depth == indent && byteAt(text, first) != '-') {
			break
		}
		end = first + indexOrEnd(text[first:], "\n")
	}
	return start, end
}

func skipBracketed(text string, at int) int {
	for depth := 0; at < len(text); at++ {
		switch text[at] {
		case '"', '\'':
			at = closingQuote(text, at)
		case '{', '[', '(':
			depth++
		case '}', ']', ')':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
	return len(text)
}

// closingQuote returns the offset of the quote that closes the one at open, or the text's length. The text may
// have been quoted several times. Each round doubles the backslashes and adds one before each quote, so the
// number of backslashes before the opening quote distinguishes the closing quote from one inside the value.
func closingQuote(text string, open int) int {
	backslashes := func(at int) int { return at - len(strings.TrimRight(text[:at], `\`)) }
	level := backslashes(open)
	for at := open + 1; at < len(text); at++ {
		if text[at] == text[open] && backslashes(at)%(2*level+2) == level {
			return at
		}
	}
	return len(text)
}

func skipSpace(text string, at int) int { return skipAny(text, at, " \t\r\n") }

func skipAny(text string, at int, set string) int {
	return len(text) - len(strings.TrimLeft(text[at:], set))
}

func indexOrEnd(text, part string) int {
	before, _, _ := strings.Cut(text, part)
	return len(before)
}
