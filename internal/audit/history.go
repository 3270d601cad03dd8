package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// history holds the files and the state of one chain, as found in the stores.
type history struct {
	id       string
	state    state
	hasState bool
	expiry   expiry
	// start is the link that the first part follows.
	start table.Link
	// parts hold each row once, in order. The obsolete files have been replaced or have expired.
	parts, obsolete []*part
	broken          error   // why the chain's state file or expiry file cannot be read
	lost            []error // one error for each copy of the state file that has Lost set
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
			h.lost = append(h.lost, &FileError{s.Name(key), fmt.Errorf(
				`it was found missing at %s, so the records that were then the newest may be gone; take "lost" out of it once you have looked into that`,
				found.Lost.Format(time.RFC3339))})
		}
	}
	if _, away := errors.AsType[*archive.UnreachableError](err); away {
		return err
	} else if err != nil {
		h.broken = &FileError{s.Name(key), err}
	}
	return nil
}

func (h *history) arrange(withArchive bool) {
	h.start = h.expiry.Through
	if !withArchive && h.state.Archived.Segment > h.start.Segment {
		h.start = h.state.Archived
	}
	all := h.parts
	// Among files that start at the same journal, the one that covers most comes first.
	// A sealed file (date=…) sorts before its journal (journal/…).
	slices.SortStableFunc(all, func(a, b *part) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(b.last, a.last), cmp.Compare(a.key, b.key))
	})
	h.parts = nil
	through := h.start.Segment
	for _, p := range all {
		if p.last <= through {
			h.obsolete = append(h.obsolete, p)
		} else {
			h.parts, through = append(h.parts, p), p.last
		}
	}
}

func (h *history) hasJournals() bool {
	return slices.ContainsFunc(slices.Concat(h.parts, h.obsolete), (*part).isJournal)
}

// misplaced returns the part that covers an obsolete file but belongs to another day, or nil.
// A merge never combines days, so it cannot have caused this.
func (h *history) misplaced(obsolete *part) *part {
	for _, p := range h.parts {
		if p.first <= obsolete.first && obsolete.last <= p.last && p.day != obsolete.day {
			return p
		}
	}
	return nil
}

// gaps names the files that are missing.
func (h *history) gaps() (gaps []string) {
	through := h.start.Segment
	for _, p := range append(slices.Clone(h.parts), &part{first: h.state.Sealed.Segment + 1}) {
		if p.first == through+2 {
			gaps = append(gaps, fmt.Sprintf("file %s-%08d-%08[2]d.parquet is missing", h.id, through+1))
		} else if p.first > through+2 {
			gaps = append(gaps, fmt.Sprintf("the files of chain %s from %08d to %08d are missing", h.id, through+1, p.first-1))
		}
		through = p.last
	}
	return gaps
}

func (h *history) archivedNote() string {
	if h.start.Segment <= h.expiry.Through.Segment {
		return ""
	}
	return strings.TrimSpace("older records were not read, because they have moved to the archive " + h.state.Archive)
}
