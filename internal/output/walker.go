package output

import (
	"strconv"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// json masks a JSON text. Everything that is not masked keeps its exact bytes.
func (m *masker) json(s section) string {
	w := walker{masker: m, reader: jsonvalue.NewReader(s.json), fixed: s.protocol().fixed}
	m.roots = append(m.roots, len(m.keys))
	w.value("")
	m.roots = m.roots[:len(m.roots)-1]
	return replace(s.json, w.edits)
}

// walker steps through one JSON text, and collects the edits that mask it.
type walker struct {
	*masker
	reader  jsonvalue.Reader
	fixed   map[int]bool
	edits   []span
	objects []enclosing
}

// value masks the next value. label is the key or column that the value is under.
func (w *walker) value(label string) {
	switch w.reader.Peek() {
	case '{':
		w.object(label, w.list)
	case '[':
		w.list(label)
	default:
		w.scalar(w.reader.Next(), label)
	}
}

func (w *walker) scalar(token jsonvalue.Token, label string) {
	value, ok := token.Text()
	if !ok {
		return
	}
	masked := w.text(value, label)
	switch {
	case masked != value && token.JSON[0] != '"':
		masked = Mask
	case w.isSecretByLabel(label, value) && !holdsJSON(value):
		w.remember(value, secret)
		masked = Mask
	}
	if masked != value {
		w.edit(token, masked)
	}
}

// object masks an object. It calls list for each member that may be a table's row.
func (w *walker) object(label string, list func(label string)) {
	var taken map[string]int
	start := w.reader
	w.objects = append(w.objects, enclosing{start: start})
	for key, token := range w.reader.Members() {
		masked := w.text(key, "")
		if masked != key {
			if taken == nil {
				taken = keysOf(start)
			}
			w.edit(token, uniqueKey(masked, taken))
		}
		if w.fixed[w.reader.Offset()] {
			continue
		}
		w.keys = append(w.keys, key)
		kept, sensitive := w.leastKept(func(f *field) bool { return f.matches(w.keys, w.roots) })
		switch next := w.reader.Peek(); {
		case sensitive && next != 'n':
			w.hide(w.reader.Next(), kept)
		case next == '[' && isRowKey(key) && !w.isSensitiveLabel(w.pairName()):
			list(key)
		case holdsValue(key) && !w.isSensitiveLabel(key):
			w.cell(w.pairName(), label)
		case key == "token" && isPagingWord(lower(label)):
			w.value(label + "." + key)
		default:
			w.value(masked)
		}
		w.keys = w.keys[:len(w.keys)-1]
	}
	w.objects = w.objects[:len(w.objects)-1]
}

func keysOf(object jsonvalue.Reader) map[string]int {
	keys := map[string]int{}
	for key := range object.Members() {
		keys[key] = 1
	}
	return keys
}

// uniqueKey adds a number to a masked key that would otherwise equal another key.
func uniqueKey(key string, taken map[string]int) string {
	name := key
	for taken[name] > 0 {
		taken[key]++
		name = key + "#" + strconv.Itoa(taken[key])
	}
	taken[name] = 1
	return name
}

func (w *walker) hide(token jsonvalue.Token, kept keep) {
	masked := Mask
	value, ok := token.Text()
	if ok && !holdsJSON(value) {
		// The ends that stay readable could be sensitive themselves.
		if masked = kept.mask(value); w.text(masked, "") != masked {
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
	w.edits = append(w.edits, span{start: token.Start, end: token.End(), with: quote(masked)})
}
