package output

import (
	"slices"
	"strings"
)

const (
	// Mask replaces a value that is hidden entirely.
	Mask = "***"
	// middleMask replaces the middle of a value whose ends stay readable.
	middleMask = "****"
)

type field struct {
	keep
	path   []string
	name   string // the last element, in lower case
	dotted string // the path as one key, which is how flattened records hold it
	// squeezed is the name without case or punctuation, for comparing with column
	// names. cue is its longest word, which every spelling of the name contains.
	squeezed, cue string
	spellings     []string
}

func newField(given Field) field {
	name := given.Path[len(given.Path)-1]
	f := field{
		keep:      keep{max(given.KeepStart, 0), max(given.KeepEnd, 0)},
		path:      given.Path,
		name:      lower(name),
		dotted:    strings.Join(given.Path, "."),
		squeezed:  squeezed(name),
		spellings: spellingsOf(name),
	}
	for _, word := range words(name) {
		if len(word) > len(f.cue) {
			f.cue = word
		}
	}
	return f
}

// leastKept reports whether any field matches. It also returns the fewest characters that any matching field keeps at each end.
func (f *Filter) leastKept(matches func(*field) bool) (kept keep, sensitive bool) {
	for i := range f.fields {
		if field := &f.fields[i]; matches(field) {
			if !sensitive {
				kept, sensitive = field.keep, true
			}
			kept = keep{min(kept.start, field.start), min(kept.end, field.end)}
		}
	}
	return kept, sensitive
}

// matches reports whether a value is this field. keys is the path to the value,
// and roots holds the positions in keys at which a dotted path may start.
func (f *field) matches(keys []string, roots []int) bool {
	last, start := keys[len(keys)-1], len(keys)-len(f.path)
	if len(f.path) == 1 {
		return f.isNamed(last)
	}
	return strings.EqualFold(last, f.dotted) || start >= 0 && slices.Contains(roots, start) && f.isNamed(last) &&
		slices.EqualFunc(keys[start:len(keys)-1], f.path[:len(f.path)-1], SameName)
}

// spellingsOf returns the ways to write a name, in lower case: id_card, idcard and id-card.
func spellingsOf(name string) []string {
	spellings, parts := []string{lower(name)}, words(name)
	for _, separator := range []string{"", "_", "-"} {
		if spelling := strings.Join(parts, separator); len(parts) > 1 && !slices.Contains(spellings, spelling) {
			spellings = append(spellings, spelling)
		}
	}
	return spellings
}

// SameName reports whether a key is an element of a sensitive field's path, in some spelling.
func SameName(key, element string) bool {
	return strings.EqualFold(key, element) || slices.Contains(spellingsOf(element), lower(key))
}

func (f *field) isNamed(key string) bool {
	// Comparing lengths first avoids most of the string comparisons.
	for _, spelling := range f.spellings {
		if (len(key) == len(spelling) || spelling == f.name) && strings.EqualFold(key, spelling) {
			return true
		}
	}
	return false
}

// keep is how many characters stay readable at each end of a value.
type keep struct{ start, end int }

// mask hides the middle of a value, or all of it if fewer than four characters would be hidden.
// It always writes the same number of stars, so masking twice changes nothing.
func (k keep) mask(value string) string {
	if k == (keep{}) {
		return Mask
	}
	runes := []rune(value)
	if k.start > len(runes) || k.end > len(runes)-k.start-len(middleMask) {
		return Mask
	}
	return string(runes[:k.start]) + middleMask + string(runes[len(runes)-k.end:])
}
