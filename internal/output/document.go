package output

import (
	"strconv"
	"strings"
)

// document masks well-formed JSON. What needs no mask keeps its bytes.
func (m *masker) document(text string) string {
	w := walker{masker: m, json: text, outermost: m.embedding == 0}
	m.roots = append(m.roots, len(m.keys))
	w.value(skipSpace(text, 0))
	m.roots = m.roots[:len(m.roots)-1]
	return replace(text, w.edits)
}

// walker steps through one JSON text. Its methods take the offset of a value
// and return the offset after it.
type walker struct {
	*masker
	json      string
	outermost bool
	edits     []span
	place     []string // keys and indexes, kept only to list paths
	renamed   int      // how many of the keys above the current value were masked
}

func (w *walker) value(at int) int {
	switch w.json[at] {
	case '{':
		return w.object(at)
	case '[':
		return w.list(at)
	}
	end := skipValue(w.json, at)
	value, ok := w.scalar(at, end)
	if !ok || w.outermost && w.envelope.fixed[at] {
		return end
	}
	masked := w.text(value)
	switch {
	case masked != value && w.json[at] != '"':
		masked = hidden
	case len(w.keys) > 0 && w.givesAway(w.keys[len(w.keys)-1], masked):
		w.remember(value)
		masked = hidden
	}
	if masked != value {
		w.edit(at, end, masked)
	}
	return end
}

// scalar returns the text of a string or a number.
func (w *walker) scalar(at, end int) (string, bool) {
	if c := w.json[at]; c != '"' {
		return w.json[at:end], c == '-' || isDigit(c)
	}
	return unquote(w.json[at:end]), true
}

func (w *walker) list(at int) int {
	at = skipSpace(w.json, at+1)
	for index := 0; w.json[at] != ']'; index++ {
		if w.listing() {
			w.place = append(w.place, strconv.Itoa(index))
		}
		at = skipGap(w.json, w.value(at))
		w.leave()
	}
	return at + 1
}

func (w *walker) object(start int) int {
	var taken map[string]int
	at := skipSpace(w.json, start+1)
	for w.json[at] != '}' {
		end := skipQuoted(w.json, at)
		key, renamed := unquote(w.json[at:end]), w.renamed
		if masked := w.text(key); masked != key {
			if taken == nil {
				taken = map[string]int{}
				for key := range children(w.json, start) {
					taken[key] = 1
				}
				w.note()
			}
			w.edits = append(w.edits, span{at, end, quote(distinct(masked, taken))})
			w.renamed++
		}
		if w.listing() {
			w.place = append(w.place, key)
		}
		w.keys = append(w.keys, key)
		at = skipGap(w.json, w.member(skipGap(w.json, end)))
		w.keys, w.renamed = w.keys[:len(w.keys)-1], renamed
		w.leave()
	}
	return at + 1
}

// distinct numbers a masked key that would equal another.
func distinct(key string, taken map[string]int) string {
	name := key
	for taken[name] > 0 {
		taken[key]++
		name = key + "#" + strconv.Itoa(taken[key])
	}
	taken[name] = 1
	return name
}

func (w *walker) member(at int) int {
	if w.outermost {
		switch {
		case at == w.envelope.structured:
			w.roots = append(w.roots, len(w.keys))
			defer func() { w.roots = w.roots[:len(w.roots)-1] }()
			return w.value(at)
		case at == w.envelope.content, w.envelope.fixed[at]:
			return w.value(at)
		}
	}
	var kept keep
	sensitive := false
	for i := range w.fields {
		if f := &w.fields[i]; f.matches(w.keys, w.roots) {
			if !sensitive {
				kept, sensitive = f.keep, true
			}
			kept = keep{min(kept.start, f.start), min(kept.end, f.end)}
		}
	}
	if !sensitive || w.json[at] == 'n' {
		return w.value(at)
	}
	return w.hide(at, kept)
}

func (w *walker) hide(at int, kept keep) int {
	end := skipValue(w.json, at)
	masked := hidden
	value, ok := w.scalar(at, end)
	if ok && !holdsJSON(value) {
		// The ends that are kept could be sensitive in their own right.
		if masked = kept.mask(value); w.text(masked) != masked {
			masked = hidden
		}
	}
	if masked != value {
		w.rememberAll(w.json[at:end], w.embedding)
		w.edit(at, end, masked)
	}
	return end
}

// rememberAll notes every string and number in a hidden value, keys aside.
func (m *masker) rememberAll(json string, embedding int) {
	for at := 0; at < len(json) && !m.second; at++ {
		c := json[at]
		if c != '"' && !isDigit(c) {
			continue
		}
		end := skipValue(json, at)
		if c != '"' {
			m.remember(json[at:end])
		} else if byteAt(json, skipSpace(json, end)) != ':' {
			value := unquote(json[at:end])
			m.remember(value)
			if embedding < maxEmbedding && holdsJSON(value) {
				m.rememberAll(value, embedding+1)
			}
		}
		at = end - 1
	}
}

func (w *walker) edit(start, end int, masked string) {
	w.edits = append(w.edits, span{start, end, quote(masked)})
	w.note()
}

// note lists the current place as changed, unless that would spell out a key
// that was masked.
func (w *walker) note() {
	if w.listing() && w.renamed == 0 {
		w.paths = append(w.paths, strings.Join(w.place, "."))
	}
}

func (w *walker) listing() bool { return w.listPaths && w.outermost }

func (w *walker) leave() {
	if w.listing() {
		w.place = w.place[:len(w.place)-1]
	}
}
