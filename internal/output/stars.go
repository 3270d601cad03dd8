package output

import (
	"hash/crc32"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// starRun is a run of stars that is as long as a mask, with the folded text around it.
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
	assigns     bool // there is a : or an = between the word and the stars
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

// nearestWord returns the first word that next yields. It reads outwards from the stars, so a word before them comes out reversed.
func nearestWord(text string, next func(string) (rune, string)) (n neighbour) {
	const kept = 4 // An edit may quote only the end of a long name.
	r, rest := next(text)
	if text != "" && !isWordRune(r) { // Digits that are apart from the stars are skipped, because they may be a line number.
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

// digests returns one digest of the stars with the word before them, and usually another with the word after.
// An edit that quotes only one side is then still recognised.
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

// isAlone reports whether a whole mask is alone on its line, like a Markdown rule.
// The text is JSON, so a quote may mark the line's start or end.
func (s starRun) isAlone() bool {
	left, right := strings.TrimRight(s.before, " \t→"+digits), strings.TrimLeft(s.after, " \t\r")
	starts, ends := byteAt(left, len(left)-1), byteAt(right, 0)
	if starts == '"' && ends == '"' { // A string that is only stars counts if it is the whole result or a whole text part. Any other is a value.
		return s.stars == Mask && (left == `"` || strings.HasSuffix(left, `"text":"`))
	}
	return s.stars == Mask && (starts == '\n' || starts == '"') && (ends == '\n' || ends == '"')
}

// isValue reports whether a whole mask is in the position of a value, whatever the words around it.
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
	case among(starts, "=:,") || strings.HasSuffix(s.before, "- "): // Stars after these are a value, unless they open a banner such as *** NOTE ***.
		return closed || !strings.Contains(right[:indexOrEnd(right, "\n")], Mask)
	}
	return closed && (among(starts, ";|([>") || strings.HasSuffix(s.before, "\t"))
}
