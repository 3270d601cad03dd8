package journal

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"
	"sync/atomic"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// File is an *os.File. Tests substitute one that fails.
type File interface {
	io.WriteCloser
	io.ReaderAt
	Sync() error
}

// Writer appends to a journal. Sync may be called concurrently with any other method.
type Writer struct {
	File   File
	frames uint32
	size   atomic.Int64

	syncMu  sync.Mutex
	synced  int64
	syncErr error
}

// Start writes the first line of a new journal.
func Start(file File) (*Writer, error) {
	w := &Writer{File: file}
	n, err := io.WriteString(file, firstLine)
	w.size.Store(int64(n))
	return w, err
}

// Size returns the length of the journal, up to the end of its last complete frame.
func (w *Writer) Size() int64 { return w.size.Load() }

// Append writes a frame. The caller passes FrameHeader spare bytes, which Append fills in, followed by a row.
// After a failure nothing more may be appended, so that a partial frame can only be the last one, as it is after a crash.
func (w *Writer) Append(frame []byte) error {
	frame[0] = frameMark
	binary.LittleEndian.PutUint32(frame[5:], w.frames)
	binary.LittleEndian.PutUint32(frame[9:], uint32(len(frame)-FrameHeader))
	binary.LittleEndian.PutUint32(frame[1:], crc32.Checksum(frame[5:], castagnoli))
	if _, err := w.File.Write(frame); err != nil {
		return err
	}
	w.frames++
	w.size.Add(int64(len(frame)))
	return nil
}

// Sync returns once the first end bytes are on disk. One flush serves every caller that wrote before it began.
// The first flush also calls syncName, which flushes the file's directory entry.
func (w *Writer) Sync(end int64, syncName func() error) error {
	w.syncMu.Lock()
	defer w.syncMu.Unlock()
	if w.synced >= end {
		return nil
	}
	// A flush that follows a failed one can succeed without having saved anything.
	if w.syncErr != nil {
		return w.syncErr
	}
	written := w.Size()
	if w.syncErr = w.File.Sync(); w.synced == 0 {
		w.syncErr = errors.Join(w.syncErr, syncName())
	}
	if w.syncErr == nil {
		w.synced = written
	}
	return w.syncErr
}

// CloseSealed closes a journal whose records are on disk as Parquet.
func (w *Writer) CloseSealed() {
	w.syncMu.Lock()
	defer w.syncMu.Unlock()
	w.synced = w.Size()
	w.File.Close()
}

// Resume returns a Writer that appends to a journal that another process wrote.
// It returns nil unless the journal is in the current format and is intact up to its last byte.
func Resume(file File, size int64) *Writer {
	w, start := &Writer{File: file}, make([]byte, len(firstLine))
	if _, err := file.ReadAt(start, 0); err != nil || string(start) != firstLine {
		return nil
	}
	w.size.Store(int64(len(start)))
	err := readFrames(file, size, func(row table.Row, _ []byte, _ bool) error {
		w.frames++
		w.size.Add(int64(FrameHeader + len(row)))
		return nil
	})
	if err != nil || w.Size() != size {
		return nil
	}
	return w
}
