package output

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold normalises text to what a model would understand.
// It decodes escapes, drops invisible characters, and turns full-width or styled forms into plain ones.
// If origins is not nil, it receives the offset in text of each byte of the result, and of the result's end.
func fold(text string, origins *[]int32) string {
	if origins == nil && isFolded(text) {
		return text
	}
	out := make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		r, size := rune(text[at]), 1
		switch {
		case r == '\\':
			r, size = unescape(text[at:])
		case r >= utf8.RuneSelf:
			r, size = utf8.DecodeRuneInString(text[at:])
		}
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
		} else {
			out = appendPlain(out, r)
		}
		for origins != nil && len(*origins) < len(out) {
			*origins = append(*origins, int32(at))
		}
		at += size
	}
	if origins != nil {
		*origins = append(*origins, int32(len(text)))
	}
	return borrow(out)
}

// isFolded reports whether text is ASCII without escapes, which fold would not change.
func isFolded(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf || text[i] == '\\' {
			return false
		}
	}
	return true
}

// unescape reads the escape that text starts with. A run of backslashes counts
// as one, so it does not matter how often the text was quoted.
func unescape(text string) (r rune, size int) {
	rest := strings.TrimLeft(text, `\`)
	size = len(text) - len(rest)
	if i := strings.IndexByte("nrt", byteAt(rest, 0)); i >= 0 {
		return rune("\n\r\t"[i]), size + 1
	}
	if byteAt(rest, 0) == '|' { // In a Markdown table, an unescaped | would end the cell.
		return '\\', size
	}
	if r, ok := codeUnit(rest); ok {
		size += 5
		after := strings.TrimLeft(text[size:], `\`)
		if low, ok := codeUnit(after); ok && utf16.IsSurrogate(r) {
			return utf16.DecodeRune(r, low), len(text) - len(after) + 5
		}
		return r, size
	}
	r, width := utf8.DecodeRuneInString(rest)
	return r, size + width
}

func codeUnit(text string) (rune, bool) {
	if len(text) < 5 || text[0] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(text[1:5], 16, 16)
	return rune(unit), err == nil
}

func appendPlain(out []byte, r rune) []byte {
	switch {
	case r >= 0x4E00 && r <= 0x9FFF: // Han characters are the most common case here.
		return utf8.AppendRune(out, r)
	case r >= 0xFF01 && r <= 0xFF5E:
		return append(out, byte(r-0xFF01+'!'))
	case unicode.IsSpace(r):
		return append(out, ' ')
	case unicode.Is(unicode.Pd, r), r == '−':
		return append(out, '-')
	case r == '‘', r == '’':
		return append(out, '\'')
	case r == '“', r == '”':
		return append(out, '"')
	case unicode.In(r, unicode.Cf, unicode.Mn, unicode.Cc, unicode.Other_Default_Ignorable_Code_Point):
		return out
	}
	start := len(out)
	out = utf8.AppendRune(out, r)
	if plain := norm.NFKD.Properties(out[start:]).Decomposition(); len(plain) > 0 && plain[0] < utf8.RuneSelf {
		out = out[:start]
		for _, c := range plain {
			if c < utf8.RuneSelf {
				out = append(out, c)
			}
		}
	}
	return out
}

// lower converts text to lower case without changing any byte offset.
func lower(text string) string {
	at := 0
	for at < len(text) && text[at]-'A' >= 26 && text[at] < 0xC0 {
		at++
	}
	if at == len(text) {
		return text
	}
	out := []byte(text)
	for ; at < len(out); at++ {
		switch c := out[at]; {
		case c-'A' < 26:
			out[at] = c | 0x20
		case c >= 0xC0:
			r, size := utf8.DecodeRune(out[at:])
			if small := unicode.ToLower(r); small != r && utf8.RuneLen(small) == size {
				utf8.EncodeRune(out[at:], small)
			}
		}
	}
	return borrow(out)
}
