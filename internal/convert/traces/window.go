package traces

import (
	"bytes"
	"io"
	"unicode/utf8"
)

// window keeps the part of a stream that a decoder is working on, so that a
// problem in a file of any size can be given a line and a column.
type window struct {
	reader   io.Reader
	consumed func() int64 // the offset before which no problem can be found any more
	text     []byte
	offset   int64        // where text starts in the stream
	start    linePosition // the line and column at which text starts
}

type linePosition struct{ line, column int }

func (p linePosition) after(text []byte) linePosition {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		p, text = linePosition{line: p.line + bytes.Count(text, []byte("\n")), column: 1}, text[last+1:]
	}
	p.column += utf8.RuneCount(text)
	return p
}

func (w *window) Read(into []byte) (int, error) {
	const kept = 64 << 10
	if drop := w.index(w.consumed() - kept); drop > kept {
		for drop > 0 && !utf8.RuneStart(w.text[drop]) {
			drop--
		}
		w.start, w.offset = w.start.after(w.text[:drop]), w.offset+int64(drop)
		w.text = append(w.text[:0], w.text[drop:]...)
	}
	n, err := w.reader.Read(into)
	w.text = append(w.text, into[:n]...)
	return n, err
}

func (w *window) index(offset int64) int {
	return int(min(max(offset-w.offset, 0), int64(len(w.text))))
}

func (w *window) position(offset int64) linePosition { return w.start.after(w.text[:w.index(offset)]) }

// lineAt returns what has been read of the line at an offset, or "" if its start is gone.
func (w *window) lineAt(offset int64) string {
	start := bytes.LastIndexByte(w.text[:w.index(offset)], '\n') + 1
	if start == 0 && w.start.column > 1 {
		return ""
	}
	line, _, _ := bytes.Cut(w.text[start:], []byte("\n"))
	return string(bytes.TrimSuffix(line, []byte("\r")))
}
