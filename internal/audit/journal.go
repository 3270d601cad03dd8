package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A journal is one line that names the format, and then frames:
//
//	0xFF | CRC-32C of the rest | frame number | payload length | payload
//
// The three numbers are 32 bits, little-endian. The mark is not valid in UTF-8,
// so no recorded text can pose as a frame.
const (
	journalTitle = "dogwood journal "
	frameMark    = 0xFF
	frameHeader  = 13
)

var (
	journalHeader = journalTitle + strconv.Itoa(formatVersion) + "\n"
	castagnoli    = crc32.MakeTable(crc32.Castagnoli)
)

// finishFrame fills the header of a frame whose payload is in place.
func finishFrame(frame []byte, number uint32) {
	frame[0] = frameMark
	binary.LittleEndian.PutUint32(frame[5:], number)
	binary.LittleEndian.PutUint32(frame[9:], uint32(len(frame)-frameHeader))
	binary.LittleEndian.PutUint32(frame[1:], crc32.Checksum(frame[5:], castagnoli))
}

// damageError reports the first fault in a journal whose sound records were all read.
type damageError struct{ offset int64 }

func (e *damageError) Error() string {
	return fmt.Sprintf("a record at byte %d was changed, removed or moved", e.offset)
}

// readJournal gives the rows that a journal seals into: outcomes as they were
// written, then the intents that have none. A payload is valid until each returns.
func readJournal(file io.ReaderAt, size int64, each func(p payload, intent bool) error) error {
	type waiting struct {
		order   int
		payload payload
	}
	open, order := map[string]waiting{}, 0
	err := readFrames(file, size, func(p payload, callID []byte, intent bool) error {
		if intent {
			order++
			open[string(callID)] = waiting{order, bytes.Clone(p)}
			return nil
		}
		delete(open, string(callID))
		return each(p, false)
	})
	if _, damaged := errors.AsType[*damageError](err); err != nil && !damaged {
		return err
	}
	for _, intent := range slices.SortedFunc(maps.Values(open), func(a, b waiting) int { return cmp.Compare(a.order, b.order) }) {
		if err := each(intent.payload, true); err != nil {
			return err
		}
	}
	return err
}

// readFrames reads every sound frame. An unfinished frame at the end is what a
// crash or a write in progress leaves, and is no fault. Anything else that is
// wrong gives a *damageError, after the frames beyond it were read.
func readFrames(file io.ReaderAt, size int64, each func(p payload, callID []byte, intent bool) error) error {
	offset, err := readJournalHeader(file, size)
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
	for size-offset >= frameHeader {
		header, err := in.Peek(frameHeader)
		if err != nil {
			return err
		}
		length := frameHeader + int64(binary.LittleEndian.Uint32(header[9:]))
		if header[0] != frameMark || length > size-offset {
			_, _ = in.Discard(1) // it was peeked
			offset++
			continue
		}
		frame = slices.Grow(frame[:0], int(length))[:length]
		if _, err := io.ReadFull(in, frame); err != nil {
			return err
		}
		callID, intent, err := payload(frame[frameHeader:]).inspect()
		if err != nil || binary.LittleEndian.Uint32(frame[1:]) != crc32.Checksum(frame[5:], castagnoli) {
			if offset == soundTo && damage == nil {
				damage = &damageError{offset}
			}
			offset++
			in.Reset(io.NewSectionReader(file, offset, size-offset))
			continue
		}
		number := binary.LittleEndian.Uint32(frame[5:])
		if (offset != soundTo || number != want) && damage == nil {
			damage = &damageError{soundTo}
		}
		if err := each(frame[frameHeader:], callID, intent); err != nil {
			return err
		}
		offset += length
		soundTo, want = offset, number+1
	}
	return damage
}

// readJournalHeader returns where the frames start. Without a header that is 0,
// so that sound frames after a damaged header are still found.
func readJournalHeader(file io.ReaderAt, size int64) (int64, error) {
	start := make([]byte, min(size, 32))
	if n, err := file.ReadAt(start, 0); n < len(start) {
		return 0, err
	}
	line, _, whole := strings.Cut(string(start), "\n")
	number, titled := strings.CutPrefix(line, journalTitle)
	version, err := strconv.Atoi(number)
	if !whole || !titled || err != nil {
		return 0, nil
	}
	return int64(len(line) + 1), checkVersion(version)
}
