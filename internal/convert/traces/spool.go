package traces

import (
	"os"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// spoolMemory is how many bytes a spool keeps in memory before it writes them to a temporary file.
const spoolMemory = 8 << 20

// spool stores values to be read back in another order. After an error, which stays in err, it does nothing.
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
	if s.tail = append(s.tail, value...); len(s.tail) > spoolMemory && s.file == nil {
		s.file, s.err = os.CreateTemp("", "dogwood-spans-")
	}
	if len(s.tail) > spoolMemory && s.err == nil {
		_, s.err = s.file.Write(s.tail)
		s.onDisk, s.tail = s.onDisk+int64(len(s.tail)), s.tail[:0]
	}
	return at
}

func (s *spool) get(at extent) jsonvalue.Raw {
	switch {
	case at.length == 0 || s.err != nil:
		return nil
	case at.offset >= s.onDisk:
		return s.tail[at.offset-s.onDisk:][:at.length]
	}
	value := make([]byte, at.length)
	_, s.err = s.file.ReadAt(value, at.offset)
	return value
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // Nothing in it is wanted any more.
		_ = os.Remove(s.file.Name())
	}
}
