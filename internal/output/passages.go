package output

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// MaskNotice tells the model that the result it sees has been masked.
const MaskNotice = "Sensitive values were masked with stars. The real ones are unchanged, so do not write the stars back."

// maxPassages limits the digests that a session keeps. Each mask has up to two.
const maxPassages = 512

// Passages remembers the masks that a model was shown, as digests of the words next to each one.
// The engine uses it to refuse a write that would store a mask in place of the real value.
type Passages struct {
	Digests []uint32 `json:"digests,omitempty"` // oldest first
	// Dropped is true if old digests were discarded because there were too many.
	Dropped bool `json:"dropped,omitzero"`
	// Whole is true if an entire value was masked, and Alone if a mask was alone on its line.
	// Stars in such a position then count as a mask, even if the words next to them are new.
	Whole bool `json:"whole,omitzero"`
	Alone bool `json:"alone,omitzero"`
	// Literal holds the digests of stars in those positions that the tool itself wrote, which are not masks.
	Literal []uint32 `json:"literal,omitempty"`
}

// Masked reports whether the view hides anything, in the result or its parts.
func (v View) Masked() bool { return v.Document != v.real }

// Passages describes the masks and other stars in shown, which is the view after truncation.
func (v View) Passages(shown *Document) Passages {
	texts := func(d *Document) []string { return []string{borrow(d.JSON), borrow(d.Parts)} }
	if !v.Masked() {
		if !strings.Contains(borrow(shown.JSON), Mask) && !strings.Contains(borrow(shown.Parts), Mask) {
			return Passages{}
		}
		return passagesAdded(nil, nil, texts(shown))
	}
	return passagesAdded(texts(v.real), texts(v.Document), texts(shown))
}

// passagesAdded compares the real texts with the masked ones, so that stars which
// the tool itself wrote are not taken for masks.
func passagesAdded(realTexts, masked, shown []string) (p Passages) {
	added := map[uint32]int{}
	each := func(texts []string, do func(starRun, []uint32)) {
		for _, text := range texts {
			for stars := range starRuns(text) {
				do(stars, stars.digests())
			}
		}
	}
	count := func(by int) func(starRun, []uint32) {
		return func(_ starRun, digests []uint32) {
			for _, digest := range digests {
				added[digest] += by
			}
		}
	}
	each(masked, count(1))
	each(realTexts, count(-1))
	seen := map[uint32]bool{}
	each(shown, func(stars starRun, digests []uint32) {
		if added[digests[0]] > 0 {
			p.Whole, p.Alone = p.Whole || stars.stars == Mask, p.Alone || stars.isAlone()
		} else if !seen[digests[0]] && (stars.isValue() || stars.isAlone()) {
			p.Literal, seen[digests[0]] = append(p.Literal, digests[0]), true
		}
		for _, digest := range digests {
			if added[digest] > 0 && !seen[digest] {
				p.Digests, seen[digest] = append(p.Digests, digest), true
			}
		}
	})
	return Passages{}.With(p)
}

// Includes reports whether With would add nothing.
func (p Passages) Includes(more Passages) bool {
	return (p.Dropped || !more.Dropped) && (p.Whole || !more.Whole) && (p.Alone || !more.Alone) &&
		len(without(more.Digests, p.Digests)) == 0 && len(without(without(more.Literal, p.Literal), p.Digests)) == 0
}

// With returns the union of two Passages. If there are too many digests, it keeps the newest.
func (p Passages) With(more Passages) Passages {
	all := slices.Concat(p.Digests, without(more.Digests, p.Digests))
	// A stored result that is served again already contains its masks, and they must not count as literal stars.
	literal := without(slices.Concat(p.Literal, without(more.Literal, p.Literal)), all)
	return Passages{
		Digests: all[max(len(all)-maxPassages, 0):], Dropped: p.Dropped || more.Dropped || len(all) > maxPassages,
		Whole: p.Whole || more.Whole, Alone: p.Alone || more.Alone, Literal: literal[max(len(literal)-maxPassages, 0):],
	}
}

func without(digests, known []uint32) []uint32 {
	return slices.DeleteFunc(slices.Clone(digests), func(digest uint32) bool { return slices.Contains(known, digest) })
}

func (p Passages) has(digest uint32) bool { return slices.Contains(p.Digests, digest) }

// HeldBy returns the name of an argument that contains one of the remembered masks.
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

// isOnlyMask reports whether a value is just a mask, with no neighbouring word to identify it.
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
		digests := stars.digests()
		if slices.ContainsFunc(digests, p.has) {
			return true
		}
		if (p.Whole && stars.isValue() || p.Alone && stars.isAlone()) && !slices.Contains(p.Literal, digests[0]) {
			return true
		}
		// Once digests have been dropped, any stars in the position of a value may be a mask.
		if inEmphasis = stars.opensEmphasis(); p.Dropped && !inEmphasis && !stars.wordBefore().onOtherLine {
			return true
		}
	}
	return false
}
