package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// history is what the stores hold of one chain.
type history struct {
	id       string
	state    state
	hasState bool
	expiry   expiry
	// start is the link that the first part follows.
	start link
	// parts hold each row once, in order; spare ones were replaced or have expired.
	parts, spare []*part
	broken       error   // why its state or expiry cannot be read
	lost         []error // for each copy of its state that says it was once missing
}

// inventory is one listing of a log.
type inventory struct {
	chains  []*history
	strays  []string // Parquet files and journals that the log did not name
	damaged []string

	byID map[string]*history
}

// takeInventory lists one store.
func takeInventory(ctx context.Context, s store) (*inventory, error) {
	return survey(ctx, []store{s}, func(*part) error { return nil })
}

// survey lists the stores; where several hold a file, the first one's is used. It
// calls hold for each journal, and leaves out one for which that is fs.ErrNotExist.
func survey(ctx context.Context, stores []store, hold func(*part) error) (*inventory, error) {
	inv := &inventory{byID: map[string]*history{}}
	withArchive := false
	for _, s := range stores {
		_, local := s.(folder)
		withArchive = withArchive || !local
		// Sealed files come last: whatever a chain's file says was sealed, and any
		// journal that has gone, is then among them.
		for _, prefix := range []string{chainDir + "/", journalDir + "/", damagedDir + "/", dayPrefix} {
			objects, err := s.list(ctx, prefix)
			if err != nil {
				return nil, err
			}
			for _, o := range objects {
				if err := inv.add(ctx, s, o, hold); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return nil, err
				}
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(inv.byID)) {
		inv.byID[id].arrange(withArchive)
		inv.chains = append(inv.chains, inv.byID[id])
	}
	return inv, nil
}

func (inv *inventory) add(ctx context.Context, s store, o object, hold func(*part) error) error {
	if m := tableName.FindStringSubmatch(o.key); m != nil {
		h := inv.chain(m[2])
		h.parts = append(h.parts, &part{o, s, m[1], number(m[3]), number(m[4]), false})
	} else if m := journalName.FindStringSubmatch(o.key); m != nil {
		h, p := inv.chain(m[1]), &part{o, s, m[3], number(m[2]), number(m[2]), true}
		if err := hold(p); err != nil {
			return err
		}
		h.parts = append(h.parts, p)
	} else if m := stateName.FindStringSubmatch(o.key); m != nil {
		return inv.chain(m[1]).load(ctx, s, o.key)
	} else if strings.HasPrefix(o.key, damagedDir+"/") {
		inv.damaged = append(inv.damaged, s.name(o.key))
	} else if stray(o.key) {
		inv.strays = append(inv.strays, s.name(o.key))
	}
	return nil
}

func (inv *inventory) chain(id string) *history {
	if inv.byID[id] == nil {
		inv.byID[id] = &history{id: id}
	}
	return inv.byID[id]
}

// stray passes over hidden files, such as those that macOS adds to a copy.
func stray(key string) bool {
	return !strings.Contains(key, "/.") &&
		(strings.HasPrefix(key, dayPrefix) && strings.HasSuffix(key, ".parquet") ||
			strings.HasPrefix(key, journalDir+"/") && strings.HasSuffix(key, ".journal"))
}

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64) // the names' patterns bound them
	return n
}

func (h *history) load(ctx context.Context, s store, key string) error {
	var err error
	if key == expiredKey(h.id) {
		var found expiry
		if err = readJSON(ctx, s, key, &found); found.Through.Segment > h.expiry.Through.Segment {
			h.expiry = found
		}
	} else {
		var found state
		if err = readJSON(ctx, s, key, &found); !h.hasState {
			h.state, h.hasState = found, true
		} else if found.Sealed.Segment > h.state.Sealed.Segment {
			h.state.Sealed = found.Sealed
		}
		if !found.Lost.IsZero() {
			h.lost = append(h.lost, &FileError{s.name(key), fmt.Errorf(
				`it was found missing at %s, so the records that were then the newest may be gone; take "lost" out of it once you have looked into that`,
				found.Lost.Format(time.RFC3339))})
		}
	}
	if _, away := errors.AsType[*unreachableError](err); away {
		return err
	} else if err != nil {
		h.broken = &FileError{s.name(key), err}
	}
	return nil
}

func (h *history) arrange(withArchive bool) {
	h.start = h.expiry.Through
	if !withArchive && h.state.Archived.Segment > h.start.Segment {
		h.start = h.state.Archived
	}
	all := h.parts
	// The widest first, and a sealed file before its journal.
	slices.SortStableFunc(all, func(a, b *part) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(b.last, a.last), cmp.Compare(rank(a), rank(b)))
	})
	h.parts = nil
	through := h.start.Segment
	for _, p := range all {
		if p.last <= through {
			h.spare = append(h.spare, p)
		} else {
			h.parts, through = append(h.parts, p), p.last
		}
	}
}

func rank(p *part) int {
	if p.journal {
		return 1
	}
	return 0
}

func (h *history) hasJournals() bool {
	journal := func(p *part) bool { return p.journal }
	return slices.ContainsFunc(h.parts, journal) || slices.ContainsFunc(h.spare, journal)
}

// misplaced returns the part that replaces a spare one of another day, which no
// merge leaves behind.
func (h *history) misplaced(spare *part) *part {
	for _, p := range h.parts {
		if p.first <= spare.first && spare.last <= p.last && p.day != spare.day {
			return p
		}
	}
	return nil
}

// gaps returns the ranges of journal numbers that no part holds.
func (h *history) gaps() (gaps [][2]int64) {
	through := h.start.Segment
	for _, p := range h.parts {
		if p.first > through+1 {
			gaps = append(gaps, [2]int64{through + 1, p.first - 1})
		}
		through = p.last
	}
	if through < h.state.Sealed.Segment {
		gaps = append(gaps, [2]int64{through + 1, h.state.Sealed.Segment})
	}
	return gaps
}
