package audit

import (
	"context"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// expire removes the files at the start of a chain whose newest row is older than the retention, and returns the rest.
// It stops at a gap in the chain, because expiring past the gap would hide it from verify.
func (u upkeep) expire(ctx context.Context, h *history, tables []*part) ([]*part, error) {
	if u.Retention <= 0 {
		return tables, nil
	}
	mark := expiry{table.Version, h.start, time.Now().Add(-u.Retention).UTC().Truncate(time.Millisecond)}
	count := 0
	for _, p := range tables {
		t, err := p.open(ctx)
		if err != nil {
			return tables, err
		}
		t.Close()
		if _, newest := t.Span(); t.Before != mark.Through || int64(newest) >= mark.Before.UnixMilli() {
			break
		}
		mark.Through = t.After
		count++
	}
	err := removeParts(ctx, u.store, tables[:count], func() error { return writeJSON(ctx, u.store, expiredKey(h.id), mark) })
	if err == nil {
		u.done.Expired += count
		u.done.FilesAfter -= count
	}
	return tables[count:], err
}

// removeParts calls first, which stores whatever replaces the files, and then removes them.
func removeParts(ctx context.Context, s store, parts []*part, first func() error) error {
	if len(parts) == 0 {
		return nil
	}
	// Only the readers of a local folder can be waited for.
	// A reader of an archive that loses a file gets an error, never an incomplete answer.
	if dir, local := s.(folder); local {
		release, err := dir.awaitReaders(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = release() }()
	}
	var err error
	if first != nil {
		err = first()
	}
	for i := 0; i < len(parts) && err == nil; i++ {
		err = s.Remove(ctx, parts[i].key)
	}
	return err
}
