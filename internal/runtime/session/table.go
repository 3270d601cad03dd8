package session

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// A table holds a session's facts or its totals. It is split into pages, so that a change does not rewrite the
// whole table. Changes go to a small open page, which is stored with the session. A full page is sealed: it is
// stored by itself and never changes again. Sealing merges it with older pages of about its size, so a table has
// few pages and seldom rewrites an entry.
const (
	openPageSize = 4 << 10
	// MaxSize is how many bytes of facts, and as many of totals, a session is sure to keep.
	MaxSize = 4 << 20
)

// whole is the key of an entry that covers all the keys of a name. Such an entry replaces those stored before it.
const whole = ""

func keyed(key string) string { return "=" + key }

// Page holds entries by name and key.
type Page map[string]map[string]Entry

// Pages reads the sealed pages of a stored session.
type Pages interface {
	// Page returns a page. If the read fails, the caller must discard everything computed from the session.
	Page(id int64) Page
	// Decode reads an open page. A failure has the same consequence.
	Decode(stored []byte) Page
}

type sealedPage struct {
	ID    int64 `json:"id"` // 0 until it is stored
	Size  int   `json:"size"`
	Until int64 `json:"until"` // when the store forgets it, in milliseconds

	page Page
}

type table struct {
	Open   jsonvalue.Raw `json:"open,omitzero"`
	Size   int           `json:"size,omitzero"`    // of the open page
	Sealed []sealedPage  `json:"sealed,omitempty"` // oldest first
	Stored int64         `json:"stored,omitzero"`  // counts the entries that were ever stored

	open    Page // Open, decoded on first use
	changed bool
	pages   Pages
	merged  []int64 // stored pages that are no longer needed
}

// page returns sealed page i, or the open page if i is len(t.Sealed).
func (t *table) page(i int) Page {
	if i < len(t.Sealed) {
		if t.Sealed[i].page == nil {
			t.Sealed[i].page = t.pages.Page(t.Sealed[i].ID)
		}
		return t.Sealed[i].page
	}
	if t.open == nil && t.Open != nil {
		t.open = t.pages.Decode(t.Open)
	}
	return t.open
}

// get returns the newest entry that covers a key, and whether it is the entry for the whole name.
func (t *table) get(name, key string) (entry Entry, isWhole bool) {
	for i := len(t.Sealed); i >= 0; i-- {
		entries := t.page(i)[name]
		if entry, found := entries[key]; found {
			return entry, key == whole
		}
		if entry, found := entries[whole]; found {
			return entry, true
		}
	}
	return Entry{}, true
}

func (t *table) set(name, key string, entry Entry, now time.Time) {
	if t.page(len(t.Sealed)) == nil {
		t.open = Page{}
	}
	t.Stored++
	entry.order, t.changed = t.Stored, true
	if t.Size += t.open.put(name, key, entry); t.Size > openPageSize {
		t.seal(now)
	}
}

// put stores an entry, and returns by how many bytes the page grew.
func (p Page) put(name, key string, entry Entry) int {
	entry.bytes = entry.size(key)
	grown := entry.bytes
	if key == whole {
		grown -= p.sizeOf(name)
		delete(p, name)
	} else if old, found := p[name][key]; found {
		grown -= old.size(key)
	}
	if p[name] == nil {
		p[name] = map[string]Entry{}
	}
	p[name][key] = entry
	return grown
}

func (p Page) sizeOf(name string) (size int) {
	for key, entry := range p[name] {
		size += entry.size(key)
	}
	return size
}

// names returns every name that has an entry in page from or a later one.
func (t *table) names(from int) (names []string) {
	for i := from; i <= len(t.Sealed); i++ {
		names = slices.AppendSeq(names, maps.Keys(t.page(i)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// entries returns a name's current entries in page from and the later ones.
func (t *table) entries(name string, from int) map[string]Entry {
	current := map[string]Entry{}
	for i := from; i <= len(t.Sealed); i++ {
		entries := t.page(i)[name]
		if _, replaces := entries[whole]; replaces {
			clear(current)
		}
		maps.Copy(current, entries)
	}
	return current
}

func (t *table) seal(now time.Time) {
	from := len(t.Sealed)
	for size := t.Size; from > 0 && t.Sealed[from-1].Size <= 2*size; size += t.Sealed[from].Size {
		from--
	}
	sealed := sealedPage{page: Page{}}
	for _, name := range t.names(from) {
		entries := t.entries(name, from)
		if from == 0 { // There is no older page, so expired and forgotten entries have nothing left to override.
			spent := func(_ string, e Entry) bool { return e.until != 0 && e.until < now.UnixMilli() }
			if maps.DeleteFunc(entries, spent); entries[whole].Value == nil {
				maps.DeleteFunc(entries, func(_ string, e Entry) bool {
					return e.Value == nil && e.Shown == nil && e.Ledger == nil && e.owner == ""
				})
			}
		}
		sealed.page[name] = entries
		sealed.Size += sealed.page.sizeOf(name)
	}
	if from == 0 {
		sealed.trim(t.Stored)
	}
	for _, old := range t.Sealed[from:] {
		t.merged = append(t.merged, old.ID)
	}
	t.Sealed, t.Open, t.open, t.Size = append(t.Sealed[:from], sealed), nil, nil, 0
}

// trim drops the oldest entries of the largest names until the page fits MaxSize. After that, a key that is not
// found is unknown, because treating it as absent could let a call through.
func (s *sealedPage) trim(newest int64) {
	if s.Size <= MaxSize {
		return
	}
	sizes := map[string]int{}
	for name := range s.page {
		sizes[name] = s.page.sizeOf(name)
	}
	for _, name := range slices.SortedStableFunc(slices.Values(jsonvalue.Keys(sizes)), func(a, b string) int { return sizes[b] - sizes[a] }) {
		entries := s.page[name]
		for _, key := range slices.SortedFunc(maps.Keys(entries), func(a, b string) int { return cmp.Compare(entries[a].order, entries[b].order) }) {
			if entry := entries[key]; s.Size > MaxSize && entry.order != newest {
				s.Size -= entry.size(key)
				delete(entries, key)
				entries[whole] = Entry{Value: jsonvalue.Dropped, until: entry.until}
			}
		}
	}
}
