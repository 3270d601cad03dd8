package audit

import (
	"context"
	"errors"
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
		l.watchSpace()
		l.resume()
		if l.sealDue(ctx, false) != nil {
			// A failed seal can take a whole journal's work, so it is not retried at once.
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
		l.publish()
		l.mu.Unlock()
		if err != nil {
			return err
		}
		s.CloseSealed()
		if err := l.chain.discard(ctx, &s.part, damaged); err != nil {
			l.options.Logger.Warn("a sealed audit journal stays until the next start", "error", err)
		}
		nudge(l.uploadNow)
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
	if all || !s.retired.IsZero() && (len(s.open) == 0 || now.Sub(s.retired) >= l.tuning.linger) {
		s.finished = true
	}
	if !s.finished {
		return nil
	}
	return s
}

// watchSpace refuses new calls just before the disk is full: a read has no intent,
// so it would otherwise reach its tool before any write had failed.
func (l *Log) watchSpace() {
	free, known := l.tuning.freeSpace(string(l.dir))
	l.mu.Lock()
	defer l.mu.Unlock()
	full := known && free < minFree
	if full == (l.spaceErr != nil) {
		return
	}
	l.spaceErr = nil
	if full {
		l.spaceErr = errors.New("the audit log cannot be written: its disk is full")
		l.options.Logger.Error("the audit log's disk is full, so calls are refused", "folder", string(l.dir))
	}
	l.publish()
}

// resume ends an outage once the disk takes a probe and all the held records.
func (l *Log) resume() {
	l.mu.Lock()
	failing := l.writeErr != nil
	// Refusals wait while the disk is nearly full or sealing fails, which they would make worse.
	due := len(l.held)+l.dropped > 0 && (l.closed || l.Ready() == nil)
	l.mu.Unlock()
	if !failing && !due || failing && l.probe() != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.held) > 0 {
		p := l.held[0]
		if _, err := l.append(p); err != nil {
			_ = l.fail(err)
			return
		}
		l.held, l.heldBytes = l.held[1:], l.heldBytes-cap(p.frame)
		l.backlog.Add(-1)
	}
	l.held = nil
	l.reportDropped()
	if failing {
		l.writeErr = nil
		l.publish()
		l.options.Logger.Info("the audit log can be written again")
	}
}

func (l *Log) reportDropped() {
	if l.dropped > 0 {
		l.options.Logger.Error("calls that were refused while the audit log was down have no record", "calls", l.dropped)
		l.dropped = 0
	}
}

// probe asks for some room, so that a disk with one free block does not let
// calls in only to fail again.
func (l *Log) probe() error {
	path := l.dir.Name(journalDir + "/" + l.chain.id + ".probe")
	file, err := l.tuning.create(path)
	if err != nil {
		return err
	}
	if _, err = file.Write(make([]byte, 64<<10)); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close(), os.Remove(path))
}
