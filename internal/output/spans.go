package output

import (
	"cmp"
	"slices"
	"strings"
)

// span is a range of text to replace.
type span struct {
	start, end int
	with       string // the replacement; "" means Mask
	kind       kind   // the built-in pattern that matched, if any
}

// merge sorts spans and joins those that overlap. A field's partial mask is kept when a pattern or an echo matches inside it.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), cmp.Compare(b.with, a.with))
	})
	merged := spans[:0]
	for _, s := range spans {
		if len(merged) == 0 || s.start >= merged[len(merged)-1].end {
			merged = append(merged, s)
		} else if last := &merged[len(merged)-1]; s.end > last.end || s.with != "" && s.with != last.with {
			last.end, last.with = max(last.end, s.end), ""
		}
	}
	return merged
}

// withStars widens whole masks over the stars beside them, as in Markdown's
// **bold**, and joins those that touch, so that each reads as one mask.
func withStars(text string, spans []span) []span {
	wider := spans[:0]
	for i, s := range spans {
		if cmp.Or(s.with, Mask) != Mask {
			wider = append(wider, s)
			continue
		}
		from, to := 0, len(text)
		if len(wider) > 0 {
			from = wider[len(wider)-1].end
		}
		if i+1 < len(spans) {
			to = spans[i+1].start
		}
		s.start, s.end = from+len(strings.TrimRight(text[from:s.start], "*")), skipAny(text[:to], s.end, "*")
		if last := len(wider) - 1; last >= 0 && s.start == from && cmp.Or(wider[last].with, Mask) == Mask {
			wider[last].end = s.end
		} else {
			wider = append(wider, s)
		}
	}
	return wider
}

// replace applies spans that are in order and do not overlap.
func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text) + len(spans)*len(middleMask))
	at := 0
	for _, s := range spans {
		out.WriteString(text[at:s.start])
		out.WriteString(cmp.Or(s.with, Mask))
		at = s.end
	}
	out.WriteString(text[at:])
	return out.String()
}
