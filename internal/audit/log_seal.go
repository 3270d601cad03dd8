package audit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"
)

func (l *Log) sealLoop(ctx context.Context) {
	ticker := time.NewTicker(l.tuning.tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-l.sealNow:
		}
		_ = l.watchFolder() // Ready reports the error.
		l.watchSpace()
		l.resume()
		if l.sealDue(ctx, false) != nil {
			// A failed seal may have processed a whole journal, so it is not retried at once.
			select {
			case <-ctx.Done():
			case <-time.After(4 * l.tuning.tick):
			}
		}
	}
}

// sealDue seals, in order, the journals whose time has come, or all of them.
func (l *Log) sealDue(ctx context.Context, all bool) error {
	for s := l.nextDue(all); s != nil; s = l.nextDue(all) {
		damaged, err := l.chain.seal(ctx, s.File, &s.part)
		l.mu.Lock()
		if err != nil && l.sealErr == nil {
			l.options.Logger.Error("an audit journal cannot be sealed; trying again", "error", err)
		}
		if l.sealErr = err; err == nil {
			l.segments = l.segments[1:]
			l.backlog.Add(-int64(s.calls))
		}
		l.publishHealth()
		l.mu.Unlock()
		if err != nil {
			return err
		}
		s.CloseSealed()
		if err := l.chain.discard(ctx, &s.part, damaged); err != nil {
			l.options.Logger.Warn("a sealed audit journal stays until the next start", "error", err)
		}
		wake(l.uploadNow)
	}
	return nil
}

func (l *Log) nextDue(all bool) *segment {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.segments) == 0 {
		return nil
	}
	s, now := l.segments[0], time.Now()
	if s.retired.IsZero() && now.Sub(s.opened) >= l.tuning.rotateAfter {
		s.retired = now
	}
	// A journal that was deleted is still open here, and sealing saves its records.
	_, err := os.Stat(s.name())
	if all || errors.Is(err, fs.ErrNotExist) || !s.retired.IsZero() && (len(s.open) == 0 || now.Sub(s.retired) >= l.tuning.linger) {
		s.finished = true
	}
	if !s.finished {
		return nil
	}
	return s
}
