package audit

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// journalFile is an *os.File, or in tests one on a disk that fails.
type journalFile interface {
	io.Writer
	readerAtCloser
	Sync() error
}

func createJournal(path string) (journalFile, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, fileMode)
}

// segment is a journal that this process writes. The Log's mutex guards it,
// apart from sync.
type segment struct {
	part
	file     journalFile
	midnight trace.Millis
	frames   uint32
	calls    int
	opened   time.Time

	// A retired segment takes only the outcomes of its own open intents, for a
	// while, so that few calls leave two rows. A finished one takes nothing.
	open     map[string]struct{}
	retired  time.Time
	finished bool

	written atomic.Int64
	syncMu  sync.Mutex
	synced  int64
	syncErr error
}

const dayMillis = trace.Millis(24 * time.Hour / time.Millisecond)

// takes reports whether a record of this time belongs in the segment's day. A
// call that began shortly before midnight may be filed under the day it ended.
func (s *segment) takes(at trace.Millis) bool {
	return at < s.midnight+dayMillis && at >= s.midnight-dayMillis/24
}

// append writes a frame. After a failure nothing more is written to the file, so
// a partial frame is always its last, like one that a crash leaves.
func (s *segment) append(frame []byte) error {
	finishFrame(frame, s.frames)
	if _, err := s.file.Write(frame); err != nil {
		s.finished = true
		return err
	}
	s.frames++
	s.size += int64(len(frame))
	s.written.Store(s.size)
	return nil
}

// sync returns once the first end bytes are on disk. One flush serves everyone
// who wrote before it began.
func (s *segment) sync(end int64) error {
	s.syncMu.Lock()
	defer s.syncMu.Unlock()
	if s.synced >= end {
		return nil
	}
	// A flush that follows a failed one can succeed without having saved anything.
	if s.syncErr != nil {
		return s.syncErr
	}
	written := s.written.Load()
	s.syncErr = s.file.Sync()
	if s.synced == 0 {
		s.syncErr = errors.Join(s.syncErr, syncDir(s.store.name(journalDir)), syncDir(s.store.name("")))
	}
	if s.syncErr == nil {
		s.synced = written
	}
	return s.syncErr
}

// closeSealed closes the file of a segment whose records are on disk as Parquet.
func (s *segment) closeSealed() {
	s.syncMu.Lock()
	defer s.syncMu.Unlock()
	s.synced = s.written.Load()
	s.file.Close()
}
