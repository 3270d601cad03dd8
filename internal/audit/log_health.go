package audit

import (
	"errors"
	"fmt"
	"os"
)

// watchFolder permanently stops all calls once the folder is deleted or replaced.
// Continuing would start a new log, as if the earlier calls had never been made.
func (l *Log) watchFolder() error {
	if l.chain.inPlace() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.goneErr == nil && !l.closed {
		l.goneErr = fmt.Errorf("the audit log cannot be written: its folder %s was deleted or replaced; restart the gateway", l.dir)
		l.options.Logger.Error("the audit log's folder was deleted or replaced, so calls are refused until a restart", "folder", string(l.dir))
		// The journals that are still open will be sealed into a new folder.
		// The lock stops another gateway from taking this chain there in the meantime.
		l.relocked, _ = l.dir.tryLock(lockKey(l.chain.id))
		l.publishHealth()
	}
	return l.goneErr
}

// watchSpace refuses new calls just before the disk is full.
// A read-only call writes no intent, so without this check it would reach its tool before any write had failed.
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
	l.publishHealth()
}

// resume ends an outage once a test write succeeds and all the held records have been written.
func (l *Log) resume() {
	l.mu.Lock()
	failing := l.writeErr != nil
	// The records of refused calls stay in memory while the disk is nearly
	// full or sealing fails, because writing them would make that worse.
	due := len(l.held)+l.dropped > 0 && (l.closed || l.unreadyBecause() == nil)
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
		l.publishHealth()
		l.options.Logger.Info("the audit log can be written again")
	}
}

func (l *Log) reportDropped() {
	if l.dropped > 0 {
		l.options.Logger.Error("calls that were refused while the audit log was down have no record", "calls", l.dropped)
		l.dropped = 0
	}
}

// probe writes a test file of 64 KiB, so that a disk with one free block does not let calls in only to fail again.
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
