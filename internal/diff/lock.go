package diff

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/diff/schemadiff"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// lock reports published versions that were unfrozen or edited.
func (c *comparison) lock() {
	s := subject{comparison: c, kind: "lock", at: source.Position{File: &source.File{Name: workspace.LockFile}, Line: 1, Column: 1}}
	was, is := c.base.Lock.Published, c.head.Lock.Published
	for _, id := range unionOfKeys(was, is) {
		s.tool = id[:max(0, strings.LastIndex(id, "@"))]
		switch before, published := was[id]; {
		case !published:
			s.add(gateStrengthened, id+" was published", id)
		case is[id] == "":
			s.add(publishedChanged, id+" was published, and has been taken out of the lock", id)
		case is[id] != before:
			s.add(publishedChanged, id+" was published, and its digest in the lock has been rewritten", id, before, is[id])
		}
	}
	for _, name := range schemadiff.Without(c.head.Serving().Withheld, c.base.Serving().Withheld) {
		s.tool = name
		s.add(publishedChanged, "a published version of "+name+" was edited, so a gateway withholds the tool")
	}
}

// entry identifies an acceptance in the lock.
type entry struct{ id, reason string }

// markAccepted counts only the acceptances that head's lock adds to base's. An acceptance that base already has
// belongs to an earlier change, even if that change was undone and is now made again.
func (r *Result) markAccepted(base, head *workspace.Lock) {
	spent, reasons := map[entry]int{}, map[string]string{}
	for _, acceptance := range base.Accepted {
		spent[entry{acceptance.ID, acceptance.Reason}]++
	}
	for _, acceptance := range head.Accepted {
		e := entry{acceptance.ID, acceptance.Reason}
		if spent[e]--; spent[e] < 0 && strings.TrimSpace(e.reason) != "" {
			reasons[e.id] = e.reason
		}
	}
	r.deleted = spent
	for _, change := range r.Changes {
		if reason, accepted := reasons[change.ID]; accepted && change.Severity.gates() {
			change.Accepted, change.Reason = true, reason
		}
	}
}

// Accept accepts every change that fails, and returns a copy of head's lock that
// says so.
func (r *Result) Accept(head *workspace.Lock, reason string) *workspace.Lock {
	lock := &workspace.Lock{Published: head.Published, Accepted: slices.Clone(head.Accepted)}
	for _, change := range r.Changes {
		if change.Fails() {
			change.Accepted, change.Reason = true, reason
			acceptance := workspace.Acceptance{ID: change.ID, Change: string(change.Severity) + ": " + change.Message, Reason: reason}
			if len(change.Overlays) > 0 {
				acceptance.Change += " (only with " + strings.Join(change.Overlays, ", ") + ")"
			}
			// If head deleted identical entries that base has, they are added back. Otherwise markAccepted would
			// take the new entry for one of them.
			for range 1 + max(0, r.deleted[entry{change.ID, reason}]) {
				lock.Accepted = append(lock.Accepted, acceptance)
			}
		}
	}
	r.count()
	return lock
}
