package audit

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// upload moves a chain's sealed files to the archive, oldest first. It can be
// repeated after any failure.
func (c *chain) upload(ctx context.Context, archive store) error {
	release, err := c.dir.lockUpkeep(ctx)
	if err == nil {
		// A merge that began before this chain had an archive is now over.
		release()
	} else if c.current().Archived.Segment == 0 {
		return err
	}
	h, err := c.history(ctx)
	if err != nil {
		return err
	}
	if h.expiry.Through.Segment > h.state.Archived.Segment {
		if err := writeJSON(ctx, archive, expiredKey(c.id), h.expiry); err != nil {
			return err
		}
	}
	for _, p := range h.parts {
		if p.journal || p.last > c.current().Sealed.Segment {
			break
		}
		if err := c.uploadPart(ctx, archive, p); err != nil {
			return err
		}
		h.spare = append(h.spare, p)
	}
	var copied []*part
	for _, p := range h.spare {
		if !p.journal && p.last <= c.current().Archived.Segment {
			copied = append(copied, p)
		}
	}
	return removeParts(ctx, c.dir, copied, nil)
}

func (c *chain) uploadPart(ctx context.Context, archive store, p *part) error {
	t, err := openTable(ctx, p)
	if err != nil {
		return p.fault(err)
	}
	t.Close()
	if err := archive.put(ctx, p.key, p.name()); err != nil {
		return err
	}
	if err := writeJSON(ctx, archive, stateKey(c.id), state{V: formatVersion, Sealed: t.After}); err != nil {
		return err
	}
	return c.update(ctx, func(s *state) { s.Archived = t.After })
}

// uploadLoop runs apart from sealing, so that an outage holds up no call.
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
			if ctx.Err() == nil && !errors.Is(err, errBusy) {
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
