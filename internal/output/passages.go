package output

import (
	"hash/crc32"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// MaskNotice tells the model that what it reads is not what the tool said.
const MaskNotice = "Sensitive values were masked with stars. The real ones are unchanged, so do not write the stars back."

// maxPassages bounds the digests that a session keeps. A mask has up to two.
const maxPassages = 512

// Passages remembers the masks that a model was shown, each by digests of the words
// beside it, so that a write cannot put a mask in place of the real value.
type Passages struct {
	Digests []uint32 `json:"digests,omitempty"` // oldest first
	// Dropped says that there were too many to keep.
	Dropped bool `json:"dropped,omitzero"`
}

// Masked reports whether the view hides anything, in the result or its parts.
func (v View) Masked() bool { return v.Document != v.real }

// Passages returns the view's masks that are left in shown, which is its truncated form.
func (v View) Passages(shown *Document) Passages {
	if !v.Masked() {
		return Passages{}
	}
	texts := func(d *Document) []string { return []string{borrow(d.JSON), borrow(d.Parts)} }
	return passagesAdded(texts(v.real), texts(v.Document), texts(shown))
}

// passagesAdded compares the real texts with the masked ones, so that stars which
// the tool itself wrote are not taken for masks.
func passagesAdded(realTexts, masked, shown []string) (p Passages) {
	added := map[uint32]int{}
	each := func(texts []string, do func(uint32)) {
		for _, text := range texts {
			for stars := range starRuns(text) {
				for _, digest := range stars.digests() {
					do(digest)
				}
			}
		}
	}
	each(shown, func(digest uint32) { added[digest] = 0 })
	count := func(by int) func(uint32) {
		return func(digest uint32) {
			if _, isShown := added[digest]; isShown {
				added[digest] += by
			}
		}
	}
	each(masked, count(1))
	each(realTexts, count(-1))
	each(shown, func(digest uint32) {
		if added[digest] > 0 {
			p.Digests, added[digest] = append(p.Digests, digest), 0
		}
	})
	return Passages{}.With(p)
}

// Includes reports whether With would add nothing.
func (p Passages) Includes(more Passages) bool {
	return (p.Dropped || !more.Dropped) && !slices.ContainsFunc(more.Digests, func(digest uint32) bool { return !p.has(digest) })
}

// With returns the passages of both. If they are too many, it keeps the newest.
func (p Passages) With(more Passages) Passages {
	all := slices.Concat(p.Digests, slices.DeleteFunc(slices.Clone(more.Digests), p.has))
	return Passages{Digests: all[max(len(all)-maxPassages, 0):], Dropped: p.Dropped || more.Dropped || len(all) > maxPassages}
}

func (p Passages) has(digest uint32) bool { return slices.Contains(p.Digests, digest) }

// HeldBy returns the name of an argument that holds one of the passages.
func (p Passages) HeldBy(arguments jsonvalue.Object) (name string, held bool) {
	if len(p.Digests) == 0 {
		return "", false
	}
	for _, name := range jsonvalue.Keys(arguments) {
		if jsonvalue.Find(arguments[name], isOnlyMask) != nil || p.in(borrow(jsonvalue.Encode(jsonvalue.Object{name: arguments[name]}))) {
			return name, true
		}
	}
	return "", false
}

// isOnlyMask reports a mask with no word beside it to know it by.
func isOnlyMask(value any) bool {
	text, _ := value.(string)
	return strings.Trim(text, " \t\r\n\"'`,;") == Mask
}

func (p Passages) in(text string) bool {
	inEmphasis := false
	for stars := range starRuns(text) {
		if inEmphasis && stars.closesEmphasis() {
			inEmphasis = false
			continue
		}
		if slices.ContainsFunc(stars.digests(), p.has) {
			return true
		}
		// Once digests have been dropped, any stars that stand where a value would may be a mask.
		if inEmphasis = stars.opensEmphasis(); p.Dropped && !inEmphasis && !stars.wordBefore().onOtherLine {
			return true
		}
	}
	return false
}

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

func (s starRun) wordBefore() neighbour {
	reversed := []rune(s.before)
	slices.Reverse(reversed)
	return nearestWord(reversed)
}

func nearestWord(text []rune) neighbour {
	const kept = 4 // An edit may quote only the end of a long name.
	start := 0
	if len(text) > 0 && !isWordRune(text[0]) { // A number that stands apart may be a line's.
		if start = slices.IndexFunc(text, unicode.IsLetter); start < 0 {
			return neighbour{onOtherLine: true}
		}
	}
	end := start
	for end < min(len(text), start+kept) && isWordRune(text[end]) {
		end++
	}
	gap := string(text[:start])
	onOtherLine := strings.Contains(gap, "\n")
	return neighbour{string(text[start:end]), !onOtherLine && strings.ContainsAny(gap, ":="), onOtherLine}
}

// digests knows the stars by the word before them, and by the word after, so that
// an edit which quotes only one side is still recognised.
func (s starRun) digests() []uint32 {
	digest := func(side string, n neighbour) uint32 {
		flags := []byte{0}
		for _, flag := range []bool{n.assigns, n.onOtherLine, s.touchesWordAfter()} {
			if flags[0] <<= 1; flag {
				flags[0]++
			}
		}
		return crc32.ChecksumIEEE(append(flags, side+s.stars+n.word...))
	}
	before, after := s.wordBefore(), nearestWord([]rune(s.after))
	before.word = lower(before.word)
	digests := []uint32{digest("before", before)}
	if after.word != "" && (!after.onOtherLine || before.onOtherLine) {
		digests = append(digests, digest("after", after))
	}
	return digests
}
