package audit

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// Tidied says what Compact did.
type Tidied struct {
	FilesBefore int `json:"files_before"`
	FilesAfter  int `json:"files_after"`
	// Sealed counts the journals of dead gateways, and Expired the files past retention.
	Sealed  int `json:"journals_sealed"`
	Expired int `json:"files_expired"`
	// Evidence counts the files of evidence that expired.
	Evidence int `json:"evidence_expired,omitzero"`
}

// Compact seals the journals of dead gateways, removes the records and evidence that are
// past the retention in kept, and merges small files. It is safe while gateways are running.
func Compact(ctx context.Context, places []string, kept Options) (done Tidied, err error) {
	for _, place := range places {
		err = errors.Join(err, compact(ctx, place, kept, &done))
	}
	return done, err
}

func compact(ctx context.Context, place string, kept Options, done *Tidied) error {
	s, err := openStore(place)
	if err != nil {
		return err
	}
	// Nothing is written where there is no log, not even a lock.
	if inv, err := takeInventory(ctx, s); err != nil || len(inv.chains) == 0 {
		return err
	}
	if dir, local := s.(folder); local {
		var sealed int
		sealed, err = recoverIdleChains(ctx, dir, nil, "", slog.New(slog.DiscardHandler))
		done.Sealed += sealed
	}
	return errors.Join(err, upkeep{store: s, Options: kept, eager: true, done: done}.run(ctx))
}

// recoverIdleChains seals the journals that stopped gateways left in the folder, and uploads their files if there is an archive.
// It returns the number of journals that it sealed.
func recoverIdleChains(ctx context.Context, dir folder, bucket store, address string, logger *slog.Logger) (sealed int, err error) {
	inv, err := takeInventory(ctx, dir)
	if err != nil {
		return 0, err
	}
	for _, h := range inv.chains {
		unsent := bucket != nil && len(h.parts)+len(h.obsolete) > 0 && (h.state.Archived.Segment == 0 || h.state.Archive == address)
		if !unsent && !h.hasJournals() {
			continue
		}
		c, failure := takeChain(ctx, dir, h.id, logger)
		if failure == nil {
			sealed += len(h.parts) - len(sealedOnly(h.parts))
			if unsent {
				if failure = c.update(ctx, func(s *state) { s.Archive = address }); failure == nil {
					failure = c.upload(ctx, bucket)
				}
			}
			c.release()
		}
		if !errors.Is(failure, archive.ErrBusy) {
			err = errors.Join(err, failure)
		}
	}
	return sealed, err
}

func (l *Log) upkeepLoop(ctx context.Context) {
	// Listing an archive costs money, so it is tidied less often than the folder.
	const archiveEvery = 10
	for round := 1; ; round++ {
		_, err := recoverIdleChains(ctx, l.dir, l.archive, l.options.Archive, l.options.Logger)
		job := upkeep{store: l.dir, Options: l.options, done: &Tidied{}}
		if l.archive != nil {
			job.store = l.archive
			_, failure := l.options.expireEvidence(ctx, l.dir) // Evidence piles up in the folder while the archive is down.
			err = errors.Join(err, failure)
		}
		if l.archive == nil || round%archiveEvery == 0 {
			if failure := job.run(ctx); !errors.Is(failure, archive.ErrBusy) {
				err = errors.Join(err, failure)
			}
		}
		if err != nil && ctx.Err() == nil {
			l.options.Logger.Warn("the audit log could not be tidied", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(l.tuning.upkeepEvery):
		}
	}
}

// upkeep expires and merges the sealed files of one store.
type upkeep struct {
	store   store
	Options // for its Retention and Evidence
	// eager merges every file that can be merged, even when the gain is small.
	eager bool
	done  *Tidied
}

func (u upkeep) run(ctx context.Context) error {
	release, err := u.store.LockUpkeep(ctx)
	// A user is waiting for an eager job, so it waits for the lock. A gateway's round of upkeep is usually short.
	for deadline := time.Now().Add(10 * time.Second); u.eager && errors.Is(err, archive.ErrBusy) && time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(50 * time.Millisecond)
		release, err = u.store.LockUpkeep(ctx)
	}
	if err != nil {
		return err
	}
	defer release()
	if _, local := u.store.(folder); !local {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, archive.LeaseTime/2)
		defer cancel()
	}
	inv, err := takeInventory(ctx, u.store)
	if err != nil {
		return err
	}
	removed, err := u.expireEvidence(ctx, u.store)
	u.done.Evidence += removed
	for _, h := range inv.chains {
		tables := sealedOnly(h.parts)
		u.done.FilesBefore += len(tables)
		u.done.FilesAfter += len(tables)
		// Files on their way to an archive are tidied there.
		if h.broken != nil || h.state.Archive != "" {
			err = errors.Join(err, h.broken)
			continue
		}
		err = errors.Join(err, u.tidy(ctx, h, tables))
	}
	return err
}

func sealedOnly(parts []*part) []*part {
	return slices.DeleteFunc(slices.Clone(parts), (*part).isJournal)
}

func (u upkeep) tidy(ctx context.Context, h *history, tables []*part) error {
	if err := u.removeObsolete(ctx, h); err != nil {
		return err
	}
	// Newer files are left alone until the chain's holder has recorded them in its state.
	for len(tables) > 0 && tables[len(tables)-1].last > h.state.Sealed.Segment {
		tables = tables[:len(tables)-1]
	}
	tables, err := u.expire(ctx, h, tables)
	for _, run := range u.mergeGroups(tables) {
		if failure := merge(ctx, u.store, h.id, run); failure != nil {
			err = errors.Join(err, failure)
		} else {
			u.done.FilesAfter -= len(run) - 1
		}
	}
	return err
}

// removeObsolete finishes a merge or an expiry that was interrupted.
// It verifies the replacement of a file before it removes the file, since a name alone proves nothing.
func (u upkeep) removeObsolete(ctx context.Context, h *history) error {
	obsolete := slices.DeleteFunc(sealedOnly(h.obsolete), func(p *part) bool { return h.misplaced(p) != nil })
	for _, p := range sealedOnly(h.parts) {
		if slices.ContainsFunc(obsolete, func(replaced *part) bool { return replaced.first >= p.first && replaced.last <= p.last }) {
			if _, err := checkPart(ctx, p, func(table.Row, table.Link) error { return nil }); err != nil {
				return err
			}
		}
	}
	return removeParts(ctx, u.store, obsolete, nil)
}
