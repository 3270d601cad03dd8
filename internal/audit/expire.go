package audit

import (
	"context"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// expire removes the files at a chain's start whose newest row is past the
// retention, and returns the rest. It stops at a gap, which it would hide.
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

// removeParts removes files once first has stored what stands in for them.
func removeParts(ctx context.Context, s store, parts []*part, first func() error) error {
	if len(parts) == 0 {
		return nil
	}
	// An archive's readers cannot be waited for. One that loses a file gets an error, never a short answer.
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
