// Package source reads the files that users write, and says where in them a problem is.
package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// MaxFile is the largest contract, policy, test or question file, in bytes.
const MaxFile = 8 << 20

// FixEncoding is the fix for a file that is not UTF-8 text.
const FixEncoding = "save it as UTF-8, or unpack it if it is compressed"

// File is the text of a user's file: UTF-8, with no byte-order mark and LF line ends.
type File struct {
	Name string // as shown to the user; relative to the workspace for its own files
	Text string

	indexOnce sync.Once
	starts    []int // the offset of each line
	marks     []int // the number of characters before each multiple of markEvery bytes
}

// Position is a place in a file. Lines and columns count characters from 1.
type Position struct {
	File   *File
	Line   int
	Column int
}

func (p Position) String() string {
	if p.File == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d:%d", p.File.Name, p.Line, p.Column)
}

// Decode drops a byte-order mark, and turns UTF-16 that has one into UTF-8.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadFile reads a file of a workspace. The file is nil if there are problems.
func ReadFile(files fs.FS, name string) (*File, Diagnostics) {
	// Opening a pipe or a device could wait for ever.
	if info, err := fs.Stat(files, name); err == nil && !info.Mode().IsRegular() {
		return nil, unreadable(name, errors.New("it is not a regular file"))
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	defer file.Close()
	return Read(name, file)
}

// ReadPath reads a file that was named on the command line.
func ReadPath(path string) (*File, Diagnostics) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	return Read(path, file)
}

// Read reads up to MaxFile bytes of text. The file is nil if there are problems.
func Read(name string, r io.Reader) (*File, Diagnostics) {
	data, err := io.ReadAll(io.LimitReader(Decode(r), MaxFile+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(data) > MaxFile {
		start := Position{File: &File{Name: name}, Line: 1, Column: 1}
		return nil, Diagnostics{start.Error("file-limit", "the file is past the limit of 8 MiB", "split it into smaller files")}
	}
	return NewFile(name, data)
}

// NewFile makes a file of bytes that have been through Decode. It is nil if they are not text.
func NewFile(name string, data []byte) (*File, Diagnostics) {
	file := &File{Name: name, Text: string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))}
	if bad := notText(file.Text); bad >= 0 {
		return nil, Diagnostics{file.At(bad).Error("file-encoding", "the file is not UTF-8 text", FixEncoding)}
	}
	return file, nil
}

// notText finds the first byte that is invalid UTF-8, or a NUL, which betrays
// UTF-16 without a byte-order mark.
func notText(text string) int {
	if utf8.ValidString(text) {
		return strings.IndexByte(text, 0)
	}
	for at, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], "\uFFFD") {
			return at
		}
	}
	return -1
}

func unreadable(name string, err error) Diagnostics {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	start := Position{File: &File{Name: name}, Line: 1, Column: 1}
	return Diagnostics{start.Error("file-unreadable", "cannot read the file: "+err.Error(), "check its path and permissions")}
}

func (f *File) lineStarts() []int {
	f.indexOnce.Do(func() {
		f.starts = []int{0}
		characters := 0
		for at := range len(f.Text) {
			if at%markEvery == 0 {
				f.marks = append(f.marks, characters)
			}
			if utf8.RuneStart(f.Text[at]) {
				characters++
			}
			if f.Text[at] == '\n' {
				f.starts = append(f.starts, at+1)
			}
		}
	})
	return f.starts
}

// At turns a byte offset into a position.
func (f *File) At(offset int) Position {
	offset = min(max(offset, 0), len(f.Text))
	starts := f.lineStarts()
	line := sort.SearchInts(starts, offset+1)
	return Position{File: f, Line: line, Column: f.charactersBefore(offset) - f.charactersBefore(starts[line-1]) + 1}
}

// markEvery keeps positions in a file of one long line from taking quadratic time.
const markEvery = 256

func (f *File) charactersBefore(offset int) int {
	if offset == 0 {
		return 0
	}
	mark := (offset - 1) / markEvery
	count := f.marks[mark]
	for at := mark * markEvery; at < offset; at++ {
		if utf8.RuneStart(f.Text[at]) {
			count++
		}
	}
	return count
}

// Line returns a line without its end, or "" if there is no such line.
func (f *File) Line(number int) string {
	starts := f.lineStarts()
	if number < 1 || number > len(starts) {
		return ""
	}
	if number == len(starts) {
		return f.Text[starts[number-1]:]
	}
	return f.Text[starts[number-1] : starts[number]-1]
}

// ReadForeign reads the JSON or YAML documents in a file that another program
// wrote, which may be of any size and have any name.
func ReadForeign(name string, r io.Reader) ([]*Node, error) {
	data, err := io.ReadAll(Decode(r))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	file, problems := NewFile(name, data)
	if file == nil {
		return nil, problems
	}
	parse := ParseYAML
	start, extension := jsonvalue.Raw(file.Text).Kind(), strings.ToLower(filepath.Ext(name))
	if extension == ".json" || (start == '{' || start == '[') && extension != ".yaml" && extension != ".yml" {
		parse = ParseJSON
	}
	documents, problems := parse(file)
	return documents, problems.Err()
}
