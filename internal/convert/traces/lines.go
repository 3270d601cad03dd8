package traces

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// soundLines passes a file on, less the lines of JSON Lines that a crash or a copy cut
// short. Once the file proves to be anything else, it passes on all the rest.
type soundLines struct {
	reader *bufio.Reader
	torn   *tally
	ready  []byte // to be passed on
	number int    // of lines read
	sound  bool   // there has been a line of whole values
	done   bool   // with looking at lines
}

func (l *soundLines) Read(into []byte) (int, error) {
	for len(l.ready) == 0 {
		if l.done {
			return l.reader.Read(into)
		}
		if err := l.next(); err != nil {
			return 0, err
		}
	}
	n := copy(into, l.ready)
	l.ready = l.ready[n:]
	return n, nil
}

func (l *soundLines) next() error {
	// A first line that is longer is likely the whole file, which must not be held.
	longest := 2 << 20
	if l.sound {
		longest = 4 * trace.MaxLine
	}
	line, err := []byte(nil), bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) && len(line) < longest {
		var part []byte
		part, err = l.reader.ReadSlice('\n')
		line = append(line, part...)
	}
	l.number++
	l.ready, l.done = line, err != nil
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return nil
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(bytes.TrimSpace(line)) == 0:
		return nil
	}
	switch problem := wholeValues(line); {
	case problem == nil:
		l.sound = true
	case l.isTorn(line, problem):
		l.torn.add(l.number)
		l.ready = []byte("\n")
	default:
		l.done = true
	}
	return nil
}

// isTorn tells a broken line from the first of several lines that make one value.
func (l *soundLines) isTorn(line []byte, problem error) bool {
	ahead, _ := l.reader.Peek(64) // Fewer bytes mean that the file ends.
	ahead = bytes.TrimLeft(ahead, "\r\n")
	if len(bytes.TrimSpace(ahead)) == 0 {
		return l.sound
	}
	mayGoOn := errors.Is(problem, io.ErrUnexpectedEOF) && (!l.sound || bytes.HasSuffix(bytes.TrimSpace(line), []byte("[")) && line[0] == '[')
	return !mayGoOn && (ahead[0] == '{' || l.sound && ahead[0] == '[')
}

func wholeValues(line []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(line), lenient)
	for {
		if _, err := decoder.ReadValue(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
