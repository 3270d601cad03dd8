package audit

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/audit/journal"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// segment is a journal that this process writes.
type segment struct {
	part
	*journal.Writer
	midnight trace.Millis
	calls    int
	opened   time.Time

	// open holds the call ids of the intents that have no outcome yet. A retired segment accepts only those
	// outcomes, for a short time, so that few calls leave two rows. A finished segment accepts nothing.
	open     map[string]struct{}
	retired  time.Time
	finished bool
}

const dayMillis = trace.Millis(24 * time.Hour / time.Millisecond)

// coversTime reports whether a record of this time belongs in the segment's day.
// A call that began shortly before midnight may be filed under the day on which it ended.
func (s *segment) coversTime(at trace.Millis) bool {
	return at < s.midnight+dayMillis && at >= s.midnight-dayMillis/24
}

func createJournal(path string) (journal.File, error) { return createFile(path) }

// The functions below run with the Log's mutex held.

// awaitRoom blocks while sealing is behind but still making progress.
// With mayHold, it also blocks while the memory for held records is used up.
func (l *Log) awaitRoom(mayHold bool) {
	for !l.closed && (len(l.segments) > maxUnsealed && l.sealErr == nil || mayHold && l.heldBytes > maxHeld) {
		l.changed.Wait()
	}
}

// hold keeps a record in memory.
// Above maxHeld it drops the newest records of refused calls, so that they never delay the record of a call that ran.
func (l *Log) hold(p *pending) {
	l.held, l.heldBytes = append(l.held, p), l.heldBytes+cap(p.frame)
	l.backlog.Add(1)
	for i := len(l.held) - 1; i >= 0 && l.heldBytes > maxHeld; i-- {
		if refusal := l.held[i]; refusal.refused {
			l.held, l.heldBytes = slices.Delete(l.held, i, i+1), l.heldBytes-cap(refusal.frame)
			l.backlog.Add(-1)
			l.dropped++
		}
	}
}

func (l *Log) write(p *pending) (*segment, error) {
	if l.closed {
		return nil, errClosed
	}
	if l.writeErr != nil {
		return nil, l.writeErr
	}
	s, err := l.append(p)
	if err != nil {
		return nil, l.fail(err)
	}
	return s, nil
}

func (l *Log) append(p *pending) (*segment, error) {
	s, isOutcome := l.segmentFor(p)
	if s == nil {
		var err error
		if s, err = l.rotate(p); err != nil {
			return nil, err
		}
	}
	if err := s.Append(p.frame); err != nil {
		s.finished = true
		return nil, err
	}
	s.size = s.Size()
	if isOutcome {
		delete(s.open, p.callID)
		return s, nil
	}
	if p.intent {
		s.open[p.callID] = struct{}{}
	}
	s.calls++
	l.backlog.Add(1)
	return s, nil
}

// segmentFor returns the journal to append a record to, or nil if a new one is needed.
// It prefers the journal that holds the record's intent.
func (l *Log) segmentFor(p *pending) (s *segment, isOutcome bool) {
	if len(l.segments) == 0 {
		return nil, false
	}
	for _, s := range l.segments[max(0, len(l.segments)-2):] {
		if _, open := s.open[p.callID]; open && !p.intent && !s.finished && p.at < s.midnight+dayMillis {
			return s, true
		}
	}
	s = l.segments[len(l.segments)-1]
	if s.finished || !s.retired.IsZero() || s.size >= l.tuning.rotateBytes || !s.coversTime(p.at) {
		return nil, false
	}
	return s, false
}

// rotate starts a journal for the record's day.
func (l *Log) rotate(p *pending) (*segment, error) {
	day := p.at.Time().Format(time.DateOnly)
	s := &segment{
		part:     part{journalKey(l.chain.id, l.last+1, day), 0, l.dir, day, l.last + 1, l.last + 1, true},
		midnight: p.at - p.at%dayMillis, opened: time.Now(), open: map[string]struct{}{},
	}
	file, err := l.tuning.create(s.name())
	if err != nil {
		return nil, err
	}
	if s.Writer, err = journal.Start(file); err != nil {
		file.Close()
		_ = os.Remove(s.name())
		return nil, err
	}
	for i, older := range l.segments {
		if older.retired.IsZero() {
			older.retired = s.opened
		}
		older.finished = older.finished || i < len(l.segments)-1
	}
	l.last++
	l.segments = append(l.segments, s)
	l.publishHealth()
	wake(l.sealNow)
	return s, nil
}

// fail makes the log refuse records until resume finds that the disk can be written again.
func (l *Log) fail(cause error) error {
	if l.writeErr == nil {
		l.options.Logger.Error("the audit log cannot be written, so calls are refused", "error", cause)
	}
	l.writeErr = fmt.Errorf("the audit log cannot be written: %w", cause)
	l.publishHealth()
	return l.writeErr
}

// publishHealth updates the error that Ready returns, and wakes the callers that wait in awaitRoom.
func (l *Log) publishHealth() {
	err := cmp.Or(l.goneErr, l.writeErr, l.spaceErr)
	if l.closed {
		err = errClosed
	} else if err == nil && len(l.segments) > maxUnsealed {
		err = l.sealErr
	}
	l.unready.Store(&err)
	l.changed.Broadcast()
}

func wake(worker chan struct{}) {
	select {
	case worker <- struct{}{}:
	default:
	}
}
