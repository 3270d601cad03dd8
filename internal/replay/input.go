package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// ErrNoInput means that there is no recorded call to replay.
var ErrNoInput = errors.New("there are no recorded calls")

// Extensions are the file extensions by which trace files are found in a folder.
var Extensions = []string{".jsonl", ".ndjson"}

// traceFile is a file to replay.
type traceFile struct {
	name string // for reports: relative to the workspace if the file is inside it, else as given
	path string // "-" is standard input
}

// findFiles lists the named files, and the trace files in the named folders. Without paths, it lists traces/.
func findFiles(ws *workspace.Workspace, paths []string) ([]traceFile, error) {
	var files []traceFile
	add := func(path string) {
		name := path
		if absolute, err := filepath.Abs(path); err == nil && path != "-" {
			if relative, err := filepath.Rel(ws.Dir, absolute); err == nil && filepath.IsLocal(relative) {
				name = filepath.ToSlash(relative)
			}
		}
		files = append(files, traceFile{name: name, path: path})
	}
	addFolder := func(root, dir string) error {
		names, problems := workspace.List(os.DirFS(root), dir, Extensions...)
		for _, name := range names {
			add(filepath.Join(root, name))
		}
		return problems.Err()
	}
	if len(paths) == 0 {
		err := addFolder(ws.Dir, "traces")
		return files, err
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == "-" || (err == nil && !info.IsDir()):
			add(path)
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("there is no file %s", path)
		case err != nil:
			return nil, err
		default:
			if err := addFolder(path, "."); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// textFile is a file of UTF-8 text that can be read at any offset, so that a session's lines can be fetched one by
// one even if they are interleaved with those of other sessions.
type textFile struct {
	*os.File
	size      int64
	temporary bool
}

func (t *textFile) reader() io.Reader { return io.NewSectionReader(t.File, 0, t.size) }

func (t *textFile) close() {
	_ = t.Close() // It was only read, or is about to be removed.
	if t.temporary {
		_ = os.Remove(t.Name())
	}
}

func (f traceFile) open(stdin io.Reader) (*textFile, error) {
	if f.path == "-" {
		t, err := newSpool()
		if err != nil {
			return nil, err
		}
		if err = t.append(func(w io.Writer) error { _, err := io.Copy(w, source.Decode(stdin)); return err }); err != nil {
			t.close()
		}
		return t, err
	}
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	// A trace can be larger than the temporary folder, so one that needs no decoding is read in place.
	var first [1]byte
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if _, err := file.ReadAt(first[:], 0); err == nil && first[0] < utf8.RuneSelf {
			return &textFile{File: file, size: info.Size()}, nil
		}
	}
	defer file.Close()
	return traceFile{path: "-"}.open(file)
}

func newSpool() (*textFile, error) {
	file, err := os.CreateTemp("", "dogwood-replay-*")
	return &textFile{File: file, temporary: true}, err
}

// append writes to the end of a temporary file made by newSpool.
func (t *textFile) append(write func(io.Writer) error) error {
	buffered := bufio.NewWriter(t.File)
	if err := cmp.Or(write(buffered), buffered.Flush()); err != nil {
		return err
	}
	var err error
	t.size, err = t.Seek(0, io.SeekCurrent)
	return err
}

// line is one line of a trace, including its line ending.
type line struct {
	number int
	offset int64
	text   []byte // valid until the next line is read
}

func (l line) blank() bool { return len(bytes.TrimSpace(l.text)) == 0 }

// lines iterates over the lines of a trace. A line longer than limit stops it with a source.Diagnostics error.
func lines(name string, r io.Reader, limit int) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		scanner := bufio.NewScanner(r)
		scanner.Buffer(make([]byte, 0, 64<<10), limit+len("\r\n"))
		scanner.Split(func(data []byte, atEnd bool) (int, []byte, error) {
			advance, _, err := bufio.ScanLines(data, atEnd)
			if advance == 0 {
				return 0, nil, err
			}
			return advance, data[:advance], err
		})
		current := line{number: 1}
		for ; scanner.Scan(); current.number, current.offset = current.number+1, current.offset+int64(len(current.text)) {
			if current.text = scanner.Bytes(); !yield(current, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			at := source.Position{File: &source.File{Name: name}, Line: current.number, Column: 1}
			yield(current, source.Diagnostics{at.Error("file-limit", "the line is past the limit of 16 MiB", "write one record a line, with a smaller result")})
		} else if err != nil {
			yield(current, fmt.Errorf("read %s: %w", name, err))
		}
	}
}

// badLine describes a line that is not a record.
func badLine(name string, number int, text []byte, offset int, err error) source.Diagnostic {
	text = bytes.TrimRight(text, "\r\n")
	offset = min(offset, len(text))
	fix := "write one JSON object a line, with at least tool_name; for a conversation or spans, run dogwood import traces"
	if strings.Contains(err.Error(), "upgrade dogwood") {
		fix = "upgrade dogwood"
	} else if bytes.IndexByte(text, 0) >= 0 || !utf8.Valid(text) {
		err, fix = errors.New("the file is not UTF-8 text"), source.FixEncoding
	} else if opening := string(bytes.TrimSpace(text)); opening == "{" || strings.HasPrefix(opening, "[") {
		fix = "put each record on one line, as jq -c . does, or jq -c '.[]' for a list; for a conversation or spans, run dogwood import traces"
	}
	at := source.Position{File: &source.File{Name: name}, Line: number, Column: utf8.RuneCount(text[:offset]) + 1}
	problem := at.Error("trace-line", err.Error(), fix)
	if offset < 64<<10 { // If the error is further into the line, keeping the line would cost more than it helps.
		problem.SourceLine = string(text[:min(len(text), offset+1024)])
	}
	return problem
}

// Each streams the records of trace files, in file order. Without paths, it reads traces/.
func Each(ctx context.Context, ws *workspace.Workspace, paths []string, each func(*trace.Record) error) error {
	files, err := findFiles(ws, paths)
	for i := 0; i < len(files) && err == nil; i++ {
		err = files[i].each(ctx, each)
	}
	return err
}

func (f traceFile) each(ctx context.Context, each func(*trace.Record) error) error {
	t, err := f.open(os.Stdin)
	if err != nil {
		return err
	}
	defer t.close()
	for line, err := range lines(f.name, t.reader(), trace.MaxLine) {
		if err = cmp.Or(err, ctx.Err()); err == nil && !line.blank() {
			record, problem := parse(f.name, line.number, line.text)
			if problem != nil {
				return source.Diagnostics{*problem}
			}
			err = each(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
