package output

import (
	"hash/crc32"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// starRun is as many stars as a mask has, with the text around them as a model reads it.
type starRun struct{ before, stars, after string }

func starRuns(text string) iter.Seq[starRun] {
	const reach = 160
	return func(yield func(starRun) bool) {
		for at := indexOrEnd(text, Mask); at < len(text); at += indexOrEnd(text[at:], Mask) {
			start := at
			if at = skipAny(text, at, "*"); at-start > len(middleMask) {
				continue
			}
			if !yield(starRun{fold(text[max(start-reach, 0):start], nil), text[start:at], fold(prefix(text[at:], reach), nil)}) {
				return
			}
		}
	}
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (s starRun) touchesWordAfter() bool {
	r, _ := utf8.DecodeRuneInString(s.after)
	return isWordRune(r)
}

func (s starRun) opensEmphasis() bool {
	return s.stars == Mask && s.touchesWordAfter() && strings.Contains(s.after[:indexOrEnd(s.after, "\n")], Mask)
}

func (s starRun) closesEmphasis() bool { return s.stars == Mask && !strings.HasSuffix(s.before, " ") }

// neighbour is the nearest word on one side of the stars. Spacing, quotes and most
// punctuation are left out, since an edit or another format changes them.
type neighbour struct {
	word        string
	assigns     bool // there is a : or an = between them
	onOtherLine bool
}

func (s starRun) wordBefore() neighbour { return nearestWord(s.before, cutLastRune) }

func cutFirstRune(text string) (rune, string) {
	r, size := utf8.DecodeRuneInString(text)
	return r, text[size:]
}

func cutLastRune(text string) (rune, string) {
	r, size := utf8.DecodeLastRuneInString(text)
	return r, text[:len(text)-size]
}

// nearestWord reads text away from the stars, so the word before them is spelled backwards.
func nearestWord(text string, next func(string) (rune, string)) (n neighbour) {
	const kept = 4 // An edit may quote only the end of a long name.
	r, rest := next(text)
	if text != "" && !isWordRune(r) { // A number that stands apart may be a line's.
		for ; !unicode.IsLetter(r); r, rest = next(rest) {
			if rest == "" {
				return neighbour{onOtherLine: true}
			}
			n.onOtherLine = n.onOtherLine || r == '\n'
			n.assigns = !n.onOtherLine && (n.assigns || r == ':' || r == '=')
		}
	}
	word := make([]rune, 0, kept)
	for ; len(word) < kept && isWordRune(r); r, rest = next(rest) {
		word = append(word, r)
	}
	n.word = string(word)
	return n
}

// digests knows the stars by the word before them, and by the word after, so that
// an edit which quotes only one side is still recognised.
func (s starRun) digests() []uint32 {
	text := make([]byte, 0, 32)
	digest := func(side string, n neighbour) uint32 {
		var flags byte
		for _, flag := range []bool{n.assigns, n.onOtherLine, s.touchesWordAfter()} {
			if flags <<= 1; flag {
				flags++
			}
		}
		return crc32.ChecksumIEEE(append(append(text, flags), side+s.stars+n.word...))
	}
	before, after := s.wordBefore(), nearestWord(s.after, cutFirstRune)
	before.word = lower(before.word)
	if after.word != "" && (!after.onOtherLine || before.onOtherLine) {
		return []uint32{digest("before", before), digest("after", after)}
	}
	return []uint32{digest("before", before)}
}

// isAlone reports a whole mask that has a line to itself, as a Markdown rule does.
// The text is JSON, so a quote may be its start or its end.
func (s starRun) isAlone() bool {
	left, right := strings.TrimRight(s.before, " \t→"+digits), strings.TrimLeft(s.after, " \t\r")
	starts, ends := byteAt(left, len(left)-1), byteAt(right, 0)
	if starts == '"' && ends == '"' { // Other strings are values. These are all that a result says.
		return s.stars == Mask && (left == `"` || strings.HasSuffix(left, `"text":"`))
	}
	return s.stars == Mask && (starts == '\n' || starts == '"') && (ends == '\n' || ends == '"')
}

// isValue reports a whole mask that stands where a value does, whatever the words around it.
func (s starRun) isValue() bool {
	if s.stars != Mask || s.touchesWordAfter() {
		return false
	}
	left, right := strings.TrimRight(s.before, " \t"), strings.TrimLeft(s.after, " ")
	starts, ends := byteAt(left, len(left)-1), byteAt(right, 0)
	among := func(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
	closed := among(ends, "\r\n\t\"'`,;|)]}<@&")
	switch {
	case among(starts, "\"'`") && starts == ends:
		return true
	case among(starts, "\n\""): // a row's first cell
		return among(ends, ",;|\t")
	case among(starts, "=:,") || strings.HasSuffix(s.before, "- "): // unless it opens a banner: *** NOTE ***
		return closed || !strings.Contains(right[:indexOrEnd(right, "\n")], Mask)
	}
	return closed && (among(starts, ";|([>") || strings.HasSuffix(s.before, "\t"))
}
