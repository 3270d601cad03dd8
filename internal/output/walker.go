package output

import (
	"strconv"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// json masks readable JSON. What needs no mask keeps its bytes.
func (m *masker) json(s section) string {
	w := walker{masker: m, reader: jsonvalue.NewReader(s.json), fixed: s.protocol().fixed}
	m.roots = append(m.roots, len(m.keys))
	w.value()
	m.roots = m.roots[:len(m.roots)-1]
	return replace(s.json, w.edits)
}

// walker steps through one JSON text, and collects the edits that mask it.
type walker struct {
	*masker
	reader jsonvalue.Reader
	fixed  map[int]bool
	edits  []span
}

func (w *walker) value() {
	switch w.reader.Peek() {
	case '{':
		w.object()
	case '[':
		for range w.reader.Items() {
			w.value()
		}
	default:
		w.scalar(w.reader.Next())
	}
}

func (w *walker) scalar(token jsonvalue.Token) {
	value, ok := token.Text()
	if !ok {
		return
	}
	masked := w.text(value)
	switch {
	case masked != value && token.JSON[0] != '"':
		masked = Mask
	case len(w.keys) > 0 && w.givesAway(w.keys[len(w.keys)-1], masked):
		w.remember(value)
		masked = Mask
	}
	if masked != value {
		w.edit(token, masked)
	}
}

func (w *walker) object() {
	var taken map[string]int
	start := w.reader
	for key, token := range w.reader.Members() {
		if masked := w.text(key); masked != key {
			if taken == nil {
				taken = keysOf(start)
			}
			w.edit(token, distinct(masked, taken))
		}
		if w.fixed[w.reader.Offset()] {
			continue
		}
		w.keys = append(w.keys, key)
		if kept, sensitive := w.sensitive(); sensitive && w.reader.Peek() != 'n' {
			w.hide(w.reader.Next(), kept)
		} else {
			w.value()
		}
		w.keys = w.keys[:len(w.keys)-1]
	}
}

func keysOf(object jsonvalue.Reader) map[string]int {
	keys := map[string]int{}
	for key := range object.Members() {
		keys[key] = 1
	}
	return keys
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

// sensitive says whether the current keys lead to a sensitive field, and the least
// that any such field keeps.
func (m *masker) sensitive() (kept keep, sensitive bool) {
	for i := range m.fields {
		if f := &m.fields[i]; f.matches(m.keys, m.roots) {
			if !sensitive {
				kept, sensitive = f.keep, true
			}
			kept = keep{min(kept.start, f.start), min(kept.end, f.end)}
		}
	}
	return kept, sensitive
}

func (w *walker) hide(token jsonvalue.Token, kept keep) {
	masked := Mask
	value, ok := token.Text()
	if ok && !holdsJSON(value) {
		// The ends that are kept could be sensitive in their own right.
		if masked = kept.mask(value); w.text(masked) != masked {
			masked = Mask
		}
	}
	if masked != value {
		if !w.second {
			w.found.addAll(token.JSON, w.embedding)
		}
		w.edit(token, masked)
	}
}

func (w *walker) edit(token jsonvalue.Token, masked string) {
	w.edits = append(w.edits, span{token.Start, token.End(), quote(masked)})
}
