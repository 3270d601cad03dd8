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

// File is an *os.File, or in tests one on a disk that fails.
type File interface {
	io.WriteCloser
	io.ReaderAt
	Sync() error
}

// Writer appends to a journal. Sync may run beside any other method.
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

// Size counts the bytes of the whole frames so far.
func (w *Writer) Size() int64 { return w.size.Load() }

// Append writes a frame: FrameHeader bytes for it to fill, and a row. After a failure
// nothing more may be appended, so that a partial frame is the last, as after a crash.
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

// Sync returns once the first end bytes are on disk. One flush serves everyone who
// wrote before it began. The first also calls syncName, to save the file's name.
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

// Resume continues a journal of some size that another process wrote. It returns nil
// unless the journal is in today's format, and is sound to its last byte.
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
