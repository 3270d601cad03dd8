package traces

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/trace"
)

// tornLineFilter is a reader that drops the lines of a JSON Lines file that a crash or a copy cut short. Once the
// file turns out not to be JSON Lines, it passes the rest through unchanged.
type tornLineFilter struct {
	reader       *bufio.Reader
	torn         *tally
	ready        []byte // the bytes that Read returns next
	number       int    // how many lines have been read
	sawValidLine bool   // some line so far held only complete JSON values
	done         bool   // lines are no longer checked
}

func (l *tornLineFilter) Read(into []byte) (int, error) {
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

func (l *tornLineFilter) next() error {
	// A first line of more than 2 MiB is probably the whole file, which must not be held in memory.
	longest := 2 << 20
	if l.sawValidLine {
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
		l.sawValidLine = true
	case l.isTorn(line, problem):
		l.torn.add(l.number)
		l.ready = []byte("\n")
	default:
		l.done = true
	}
	return nil
}

// isTorn reports whether a line that does not parse was cut short, rather than being the first of several lines that
// make one value.
func (l *tornLineFilter) isTorn(line []byte, problem error) bool {
	ahead, _ := l.reader.Peek(64) // Fewer bytes mean that the file ends.
	ahead = bytes.TrimLeft(ahead, "\r\n")
	if len(bytes.TrimSpace(ahead)) == 0 {
		return l.sawValidLine
	}
	mayGoOn := errors.Is(problem, io.ErrUnexpectedEOF) && (!l.sawValidLine || bytes.HasSuffix(bytes.TrimSpace(line), []byte("[")) && line[0] == '[')
	return !mayGoOn && (ahead[0] == '{' || l.sawValidLine && ahead[0] == '[')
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
