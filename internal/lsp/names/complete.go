package names

import (
	"slices"
	"strconv"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// placeholder is inserted at the cursor, so that the scanner finds a name there even if no letter is typed yet.
const placeholder = "placeholder"

// closers are tried in turn after the placeholder, to make half-typed YAML parse.
var closers = []string{"", ":", `"`, "'", "]", "}", `"}`, "'}", "]}", "}}", "}]", `"}]`}

var (
	restOfName = lazy.Regexp(`^\w*`)
	plainName  = lazy.Regexp(`^[A-Za-z_]\w*$`)
)

// Completion lists the names that could replace the text from Start to End.
type Completion struct {
	Start, End int
	Entries    []Entry
}

// Complete returns the names that could stand at an offset.
func (x *Index) Complete(file *source.File, offset int) Completion {
	// If the text is broken further down, what comes before the cursor may still parse.
	for _, rest := range []string{file.Text[offset:], ""} {
		for _, closer := range closers {
			trial := &source.File{Name: file.Name, Text: file.Text[:offset] + placeholder + closer + rest}
			if m := x.At(trial, offset+1); m != nil && m.Start <= offset {
				return x.completion(m, file.Text, offset)
			}
			if _, problems := source.ParseYAML(trial); IsCedar(file.Name) || len(problems) == 0 {
				return Completion{}
			}
		}
	}
	return Completion{}
}

func (x *Index) completion(m *Mention, text string, offset int) Completion {
	c := Completion{Start: m.Start, End: offset + len(restOfName.FindString(text[offset:])), Entries: x.siblings(m)}
	switch before := text[max(0, m.Start-2):m.Start]; {
	case before == "::":
		for i := range c.Entries {
			c.Entries[i].Name = strconv.Quote(c.Entries[i].Name)
		}
	case before != "" && before[len(before)-1] == '.':
		c.Entries = slices.DeleteFunc(c.Entries, func(e Entry) bool { return !plainName.MatchString(e.Name) })
	}
	return c
}
