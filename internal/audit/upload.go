package audit

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dogwood-cli/dogwood/internal/audit/archive"
	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// upload moves a chain's sealed files to the archive, oldest first. It can be
// repeated after any failure.
func (c *chain) upload(ctx context.Context, bucket store) error {
	release, err := c.dir.LockUpkeep(ctx)
	if err == nil {
		// Getting the lock shows that any merge from before this chain had an archive has ended.
		release()
	} else if c.current().Archived.Segment == 0 {
		return err
	}
	// This is read before the listing, so that the listing is sure to include every file up to it.
	sealed := c.current().Sealed.Segment
	h, err := c.history(ctx)
	if err != nil {
		return err
	}
	if h.expiry.Through.Segment > h.state.Archived.Segment {
		if err := writeJSON(ctx, bucket, expiredKey(c.id), h.expiry); err != nil {
			return err
		}
	}
	var copied []*part
	for _, p := range sealedOnly(h.parts) {
		if p.last > sealed {
			break
		}
		if err = c.uploadPart(ctx, bucket, p); err != nil {
			break
		}
		copied = append(copied, p)
	}
	// These files were uploaded before, but a reader or a crash stopped their removal. Put checks the archive's copies again.
	for _, p := range sealedOnly(h.obsolete) {
		if err != nil || p.last > h.state.Archived.Segment {
			continue
		}
		if err = bucket.Put(ctx, p.key, p.name()); err == nil {
			copied = append(copied, p)
		}
	}
	return errors.Join(err, removeParts(ctx, c.dir, copied, nil), c.uploadEvidence(ctx, bucket))
}

func (c *chain) uploadPart(ctx context.Context, bucket store, p *part) error {
	t, err := p.open(ctx)
	if err != nil {
		return err
	}
	t.Close()
	if err := bucket.Put(ctx, p.key, p.name()); err != nil {
		return err
	}
	if err := writeJSON(ctx, bucket, stateKey(c.id), state{V: table.Version, Sealed: t.After, Lost: c.current().Lost}); err != nil {
		return err
	}
	return c.update(ctx, func(s *state) { s.Archived = t.After })
}

// uploadLoop runs separately from sealing, so that an outage of the archive delays no call.
func (l *Log) uploadLoop(ctx context.Context) {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 2*l.tuning.tick, 30*time.Second
	for ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(ctx, 10*time.Minute)
		err := l.chain.upload(attempt, l.archive)
		cancel()
		var retry <-chan time.Time
		sealed := l.uploadNow
		if err == nil {
			delays.Reset()
		} else {
			retry, sealed = time.After(delays.NextBackOff()), nil
			if ctx.Err() == nil && !errors.Is(err, archive.ErrBusy) {
				l.options.Logger.Warn("audit files cannot be archived; they stay in the folder until they can", "error", err)
			}
		}
		select {
		case <-ctx.Done():
		case <-sealed:
		case <-retry:
		}
	}
}
