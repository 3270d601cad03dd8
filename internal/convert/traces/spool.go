package traces

import (
	"fmt"
	"os"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// spoolMemory is how much a spool holds before it turns to a temporary file.
const spoolMemory = 8 << 20

// spool stores values to be read back in another order. Its first error sticks.
type spool struct {
	file   *os.File
	onDisk int64
	tail   []byte // what follows the bytes on disk
	err    error
}

// extent is where a value is in a spool. The zero extent is no value.
type extent struct{ offset, length int64 }

func (s *spool) put(value jsonvalue.Raw) extent {
	if len(value) == 0 || s.err != nil {
		return extent{}
	}
	at := extent{offset: s.onDisk + int64(len(s.tail)), length: int64(len(value))}
	if s.tail = append(s.tail, value...); len(s.tail) > spoolMemory {
		s.fail(s.spill())
	}
	return at
}

func (s *spool) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "dogwood-spans-"); err != nil {
			return err
		}
	}
	_, err = s.file.Write(s.tail)
	s.onDisk, s.tail = s.onDisk+int64(len(s.tail)), s.tail[:0]
	return err
}

func (s *spool) get(at extent) jsonvalue.Raw {
	switch {
	case at.length == 0:
		return nil
	case at.offset >= s.onDisk:
		return s.tail[at.offset-s.onDisk:][:at.length]
	}
	value := make([]byte, at.length)
	_, err := s.file.ReadAt(value, at.offset)
	s.fail(err)
	return value
}

func (s *spool) fail(err error) {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("hold spans in a temporary file: %w", err)
	}
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is wanted any more.
		_ = os.Remove(s.file.Name())
	}
}
