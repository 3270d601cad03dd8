// Package journal is the file that records are appended to until they are sealed.
package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/audit/table"
)

// A journal is one line that names the format, and then frames:
//
//	0xFF | CRC-32C of the rest | frame number | row length | row
//
// The three numbers are 32 bits, little-endian. The mark is not valid in UTF-8,
// so no recorded text can pose as a frame.
const (
	title     = "dogwood journal "
	frameMark = 0xFF
	// FrameHeader is the room that a frame needs before its row.
	FrameHeader = 13
)

var (
	firstLine  = title + strconv.Itoa(table.Version) + "\n"
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// DamageError reports the first damaged place in a journal. The intact records before and after it have all been read.
type DamageError struct{ offset int64 }

func (e *DamageError) Error() string {
	return fmt.Sprintf("a record at byte %d was changed, removed or moved", e.offset)
}

// Read calls each with the rows that sealing stores: first the outcomes, in the order in which they
// were written, and then the intents that have no outcome. A row is valid only until each returns.
func Read(file io.ReaderAt, size int64, each func(p table.Row, intent bool) error) error {
	var intents []table.Row // an entry becomes nil once its outcome is read
	open := map[string]int{}
	err := readFrames(file, size, func(p table.Row, callID []byte, intent bool) error {
		if i, waits := open[string(callID)]; waits {
			intents[i] = nil
			delete(open, string(callID))
		}
		if !intent {
			return each(p, false)
		}
		open[string(callID)], intents = len(intents), append(intents, bytes.Clone(p))
		return nil
	})
	if _, damaged := errors.AsType[*DamageError](err); err != nil && !damaged {
		return err
	}
	for _, intent := range slices.DeleteFunc(intents, func(p table.Row) bool { return p == nil }) {
		if err := each(intent, true); err != nil {
			return err
		}
	}
	return err
}

// readFrames reads every intact frame. An unfinished frame at the end is not an error, because a crash or a write in progress leaves one.
// Any other damage gives a *DamageError, after the frames beyond it have been read.
func readFrames(file io.ReaderAt, size int64, each func(p table.Row, callID []byte, intent bool) error) error {
	offset, err := readHeader(file, size)
	if err != nil {
		return err
	}
	in := bufio.NewReaderSize(io.NewSectionReader(file, offset, size-offset), 128<<10)
	var (
		frame   []byte
		want    uint32
		damage  error
		soundTo = offset
	)
	for size-offset >= FrameHeader {
		header, err := in.Peek(FrameHeader)
		if err != nil {
			return err
		}
		length := FrameHeader + int64(binary.LittleEndian.Uint32(header[9:]))
		if header[0] != frameMark || length > size-offset {
			_, _ = in.Discard(1) // This cannot fail, because Peek has buffered the byte.
			offset++
			continue
		}
		frame = slices.Grow(frame[:0], int(length))[:length]
		if _, err := io.ReadFull(in, frame); err != nil {
			return err
		}
		callID, intent, err := table.Row(frame[FrameHeader:]).Inspect()
		if err != nil || binary.LittleEndian.Uint32(frame[1:]) != crc32.Checksum(frame[5:], castagnoli) {
			if offset == soundTo && damage == nil {
				damage = &DamageError{offset}
			}
			offset++
			in.Reset(io.NewSectionReader(file, offset, size-offset))
			continue
		}
		number := binary.LittleEndian.Uint32(frame[5:])
		if (offset != soundTo || number != want) && damage == nil {
			damage = &DamageError{soundTo}
		}
		if err := each(frame[FrameHeader:], callID, intent); err != nil {
			return err
		}
		offset += length
		soundTo, want = offset, number+1
	}
	return damage
}

// readHeader returns the offset of the first frame.
// It returns 0 if the header is missing or damaged, so that the intact frames after it are still found.
func readHeader(file io.ReaderAt, size int64) (int64, error) {
	start := make([]byte, min(size, 32))
	if n, err := file.ReadAt(start, 0); n < len(start) {
		return 0, err
	}
	line, _, whole := strings.Cut(string(start), "\n")
	number, titled := strings.CutPrefix(line, title)
	version, err := strconv.Atoi(number)
	if !whole || !titled || err != nil {
		return 0, nil
	}
	return int64(len(line) + 1), table.CheckVersion(version)
}
