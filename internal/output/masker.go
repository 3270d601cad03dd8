package output

import (
	"cmp"
	"slices"
	"strings"
)

// span is a stretch of text to replace.
type span struct {
	start, end int
	with       string // "" stands for Mask
}

// masker is the state of one call of a Filter.
type masker struct {
	*Filter

	known  Secrets // from the arguments
	found  Secrets // hidden by the first pass
	second bool    // whether this is the pass that scrubs what was found

	read     []string // the texts in which the second pass would look for echoes
	mustRead bool     // it would look in more than those

	scan      bool
	injection string

	keys      []string // that lead to the current value, through embedded JSON too
	roots     []int    // the positions in keys at which a dotted path may start
	embedding int
}

// twice runs a second pass if the first hid anything, because an echo can come
// before the field that shows it to be sensitive.
func (m *masker) twice(pass func()) {
	if pass(); m.found.set == nil {
		return
	}
	m.found.set.sort()
	if m.mustRead || slices.ContainsFunc(m.read, func(text string) bool { return m.found.find(nil, lower(text)) != nil }) {
		m.second, m.scan = true, false
		pass()
	}
}

// noteRead keeps what it takes to tell that a second pass would change nothing.
func (m *masker) noteRead(text string, seen signals) {
	const mostKept = 4096
	switch {
	case m.mustRead || m.second:
	case folds(text, seen) || len(m.read) == mostKept || holdsJSON(text):
		m.mustRead, m.read = true, nil
	case len(text) >= minSecret:
		m.read = append(m.read, text)
	}
}

// folds says whether fold may change text.
func folds(text string, seen signals) bool {
	return seen&disguised != 0 || strings.IndexByte(text, '\\') >= 0
}

func (m *masker) remember(value string) {
	if !m.second {
		m.found.add(value)
	}
}

// concerns says whether text, or any string in it if it is JSON, may need
// masking or hold an injection.
func (m *masker) concerns(text string) bool { return m.concernsGiven(text, detect(text)) }

func (m *masker) concernsGiven(text string, seen signals) bool {
	if m.blind || seen&(disguised|m.redact) != 0 || m.scan && suspicious(seen) || m.known.set != nil || m.second {
		return true
	}
	if len(m.fields) == 0 {
		return false
	}
	lowered := lower(text)
	return slices.ContainsFunc(m.fields, func(f field) bool { return strings.Contains(lowered, f.name) })
}

// text masks and scans one string.
func (m *masker) text(text string) string {
	seen := detect(text)
	if !m.concernsGiven(text, seen) {
		m.noteRead(text, seen)
		return text
	}
	if holdsJSON(text) {
		if m.embedding == maxEmbedding {
			return Mask
		}
		m.embedding++
		masked := m.json(section{json: text})
		m.embedding--
		return masked
	}
	// A mask can uncover a match, by cutting it loose from its neighbour.
	const rounds = 4
	for range rounds {
		m.noteRead(text, seen)
		spans := m.search(text, seen)
		if len(spans) == 0 {
			return text
		}
		text = replace(text, withStars(text, spans))
		seen = detect(text)
	}
	return Mask
}

// search scans prose, and returns what to hide in it, in order. It reads the
// text both as written and folded, since either can hide what the other shows.
func (m *masker) search(text string, seen signals) []span {
	folded := text
	if folds(text, seen) {
		folded = fold(text, nil)
	}
	if m.scan && m.injection == "" {
		if seen&disguised == 0 {
			m.injection = findInjection(text, seen)
		} else {
			m.injection = findDisguisedInjection(text, folded)
		}
	}
	spans := m.find(text, seen)
	if folded == text {
		return merge(spans)
	}
	if more := m.find(folded, detect(folded)); len(more) > 0 {
		var origins []int32
		fold(text, &origins)
		for _, s := range more {
			s.start, s.end = int(origins[s.start]), int(origins[s.end])
			// One character can fold to several bytes, and a span lie among them.
			if s.start < s.end && text[s.start:s.end] != cmp.Or(s.with, Mask) {
				spans = append(spans, s)
			}
		}
	}
	return merge(spans)
}

func (m *masker) find(text string, seen signals) []span {
	spans := m.findPatterns(nil, text, seen)
	for _, custom := range m.config.Custom {
		for _, match := range custom.FindAllStringIndex(text, -1) {
			spans = append(spans, span{start: match[0], end: match[1]})
		}
	}
	if len(m.fields) > 0 || m.known.set != nil || m.second {
		lowered := lower(text)
		for i := range m.fields {
			spans = m.fields[i].findLabelled(spans, text, lowered)
		}
		spans = m.known.find(spans, lowered)
		if m.second {
			spans = m.found.find(spans, lowered)
		}
	}
	spans = slices.DeleteFunc(spans, func(s span) bool { return strings.Trim(text[s.start:s.end], "*") == "" })
	for _, s := range spans {
		m.remember(text[s.start:s.end])
	}
	return spans
}

// merge sorts spans and joins those that overlap. A field's own mask stands
// against a pattern or an echo within it.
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
