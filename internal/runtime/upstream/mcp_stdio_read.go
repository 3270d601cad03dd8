package upstream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

func (l *stdioLink) read() {
	defer l.process.stdout.Close()
	reader := bufio.NewReaderSize(l.process.stdout, 64<<10)
	for {
		line, err := readLine(reader)
		if errors.Is(err, errTooLarge) {
			if l.skipLongLine(reader, line) {
				continue
			}
			l.end(errTooLarge)
			l.process.kill()
			return
		}
		l.handle(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))))
		if err != nil {
			l.process.stop()
			l.end(fmt.Errorf("the server ended (%s)", l.process.status))
			return
		}
	}
}

// readLine returns a line, or the start of a line with errTooLarge. The line is valid until the next read.
func readLine(reader *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, err := reader.ReadSlice('\n')
		if line == nil && !errors.Is(err, bufio.ErrBufferFull) {
			return part, err
		}
		if line = append(line, part...); len(line) > trace.MaxLine {
			return line, errTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// skipLongLine handles a line that is over the limit, and reports whether the stream can continue.
// If only one request is waiting, it reads nothing more.
// If several are, it skips the rest of the line, up to a limit, so that only that line's call fails.
func (l *stdioLink) skipLongLine(reader *bufio.Reader, start []byte) bool {
	l.mu.Lock()
	others := len(l.pending) > 1
	l.mu.Unlock()
	end := bytes.Clone(lastBytes(start))
	for skipped := 0; !bytes.HasSuffix(end, []byte("\n")); {
		if !others || skipped > 16*trace.MaxLine {
			return false
		}
		part, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false
		}
		skipped += len(part)
		end = lastBytes(append(end, lastBytes(part)...))
	}
	l.deliver(guessID(start, end), answer{err: errTooLarge})
	return true
}

// Servers write the id of a response either first or last.
var (
	idAtStart = lazy.Regexp(`^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)\s*,\s*"(?:jsonrpc|result|error)"`)
	idAtEnd   = lazy.Regexp(`"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$`)
)

func lastBytes(text []byte) []byte { return text[max(0, len(text)-128):] }

// guessID finds the request that an unreadable line answers, or 0.
func guessID(start, end []byte) int64 {
	match := idAtStart.FindSubmatch(start[:min(len(start), 128)])
	if match == nil {
		match = idAtEnd.FindSubmatch(lastBytes(end))
	}
	if match == nil {
		return 0
	}
	id, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return id
}

func (l *stdioLink) handle(line []byte) {
	m, ok := parseMessage(line)
	switch {
	case len(line) == 0:
	case !ok:
		if line[0] == '{' && bytes.Contains(line, []byte(`"jsonrpc"`)) {
			l.deliver(guessID(line, line), answer{err: errNotMCP})
		}
		l.logStray(line)
	case m.Method == "":
		result, err := m.outcome()
		l.deliver(m.answers(), answer{result, err})
	default:
		l.received(&m, nil)
	}
}

// logStray logs a line that is not a message. After the first 16, it logs only when the count is a power of two.
func (l *stdioLink) logStray(line []byte) {
	if l.strays++; l.strays > 16 && l.strays&(l.strays-1) != 0 {
		return
	}
	what := slog.Int("bytes", len(line))
	if !l.called.Load() {
		what = slog.String("line", fmt.Sprintf("%.200s", hide(string(line), l.process.secrets)))
	}
	l.log.Warn("skipped a line of the MCP server's output that is not a message", what, "count", l.strays)
}
