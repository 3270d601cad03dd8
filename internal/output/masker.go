package output

import (
	"cmp"
	"slices"
	"strings"
)

// masker is the state of one call of a Filter.
type masker struct {
	*Filter

	known  Secrets // the values that were hidden in the arguments
	found  Secrets // the values that the first pass hid
	second bool    // true during the second pass, which hides repeats of the values in found

	read     []string // the texts that the second pass would search, kept to see whether it is needed
	mustRead bool     // read is incomplete, so the second pass cannot be skipped

	scan      bool
	injection string

	keys      []string // the path to the current value, including keys in embedded JSON
	roots     []int    // the positions in keys at which a dotted path may start
	embedding int
}

// twice runs pass, and runs it again if it hid a value that may also occur elsewhere.
// A repeat of a value can come before the field that shows it to be sensitive.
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

// noteRead remembers a text, so that twice can check cheaply whether a second pass would change anything.
func (m *masker) noteRead(text string, seen signals) {
	const mostKept = 4096
	switch {
	case m.mustRead || m.second:
	case folds(text, seen) || len(m.read) == mostKept || holdsJSON(text):
		m.mustRead, m.read = true, nil
	case len(text) >= minSecret:
		if m.read == nil {
			m.read = make([]string, 0, 32)
		}
		m.read = append(m.read, text)
	}
}

// folds says whether fold may change text.
func folds(text string, seen signals) bool {
	return seen&disguised != 0 || strings.IndexByte(text, '\\') >= 0
}

func (m *masker) remember(value string, found kind) {
	// A password such as "postgres" is also an ordinary word. Hiding every occurrence of it would reveal what the password is.
	isWord := found == secret && len(value) <= minEmbedded && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
	if !m.second && !isWord {
		m.found.add(value)
	}
}

// needsWork reports whether text, or any string in it if it is JSON, may need masking or may hold an injection.
func (m *masker) needsWork(text string) bool { return m.needsWorkGiven(text, detect(text)) }

func (m *masker) needsWorkGiven(text string, seen signals) bool {
	return m.searchAll || seen&(disguised|m.redact) != 0 || m.scan && suspicious(seen) || m.known.set != nil || m.second || m.mayNameField(text)
}

func (f *Filter) mayNameField(text string) bool {
	if len(f.fields) == 0 {
		return false
	}
	lowered := lower(text)
	return slices.ContainsFunc(f.fields, func(f field) bool { return strings.Contains(lowered, f.cue) })
}

// mayHoldLabel reports whether text may contain a label whose value must be hidden. It can return false positives.
func (f *Filter) mayHoldLabel(text string, seen signals) bool {
	return seen&f.redact&credentialCue != 0 || f.mayNameField(text)
}

// nested masks JSON that was found in a string.
func (m *masker) nested(json string) string {
	if m.embedding == maxEmbedding {
		return Mask
	}
	m.embedding++
	defer func() { m.embedding-- }()
	return m.json(section{json: json})
}

// text masks and scans one string. label is the key or column that the string is under.
func (m *masker) text(text, label string) string {
	seen := detect(text)
	if !m.needsWorkGiven(text, seen) {
		m.noteRead(text, seen)
		return text
	}
	if holdsJSON(text) {
		return m.nested(text)
	}
	// Masking one match can expose another that was joined to it, so the search is repeated.
	const rounds = 6
	for range rounds {
		m.noteRead(text, seen)
		masked := replace(text, withStars(text, m.search(text, label, seen)))
		if masked == text && strings.Contains(text, `"`) && m.mayHoldLabel(text, seen) {
			masked = m.embeddedJSON(text)
		}
		if masked == text {
			return text
		}
		text, seen = masked, detect(masked)
	}
	return Mask
}

// search scans plain text for injections, and returns the spans to hide, in order.
// It reads the text both as written and folded, because each form can have matches that the other lacks.
func (m *masker) search(text, label string, seen signals) []span {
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
	spans := m.find(text, label, seen)
	if folded == text {
		return merge(spans)
	}
	if more := m.find(folded, label, detect(folded)); len(more) > 0 {
		var origins []int32
		fold(text, &origins)
		for _, s := range more {
			s.start, s.end = int(origins[s.start]), int(origins[s.end])
			// One character can fold to several bytes. A span within those bytes maps to an empty one.
			if s.start < s.end && text[s.start:s.end] != cmp.Or(s.with, Mask) {
				spans = append(spans, s)
			}
		}
	}
	return merge(spans)
}

func (m *masker) find(text, label string, seen signals) []span {
	spans := m.findPatterns(nil, text, seen)
	var cells []cell
	if strings.ContainsAny(text, "\n<'") && (len(spans) > 0 || m.mayHoldLabel(text, seen)) {
		cells = m.tableCells(text)
	}
	spans = slices.DeleteFunc(spans, func(s span) bool { return isFalsePositive(text, s, label, cells) })
	spans = m.findInCells(spans, text, cells)
	if seen&m.redact&credentialCue != 0 {
		spans = findCredentials(spans, text)
	}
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
		m.remember(text[s.start:s.end], s.kind)
	}
	return spans
}
