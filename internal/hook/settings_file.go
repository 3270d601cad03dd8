package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// settingsFile is a host's settings: JSON, perhaps with comments and trailing commas.
// Each edit splices the text, so every other byte stays as the user saved it.
type settingsFile struct {
	path       string
	mark       string // a byte order mark, or ""
	read, text string // without the mark
	root       hujson.Value
}

func parseSettings(path, data string) (*settingsFile, error) {
	if !utf8.ValidString(data) || strings.ContainsRune(data, 0) {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	text := strings.TrimPrefix(data, "\uFEFF")
	f := &settingsFile{path: path, mark: data[:len(data)-len(text)], text: text}
	if strings.TrimSpace(text) == "" {
		f.text = "{}\n"
	}
	f.read = f.text
	if err := f.parse(); err != nil {
		return nil, fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	} else if f.root.Value.Kind() != '{' {
		return nil, errors.New("it does not hold a JSON object")
	}
	return f, nil
}

// parse adds a line end, without which hujson refuses a comment on the last line.
func (f *settingsFile) parse() (err error) {
	f.root, err = hujson.Parse([]byte(f.text + "\n"))
	return err
}

func (f *settingsFile) splice(start, end int, text string) {
	f.text = f.text[:start] + text + f.text[end:]
}

// mustParse follows an edit. A panic here is our mistake, and comes before the file is written.
func (f *settingsFile) mustParse() {
	if err := f.parse(); err != nil {
		panic(err)
	}
}

// item is a member of an object or an element of a list.
type item struct {
	name   string       // of an element, its index
	start  int          // of a member's name
	before hujson.Extra // the comments and spaces in front of start
	value  *hujson.Value
}

func itemsOf(container *hujson.Value) (items []item) {
	switch v := container.Value.(type) {
	case *hujson.Object:
		for i, member := range v.Members {
			items = append(items, item{member.Name.Value.(hujson.Literal).String(), member.Name.StartOffset, member.Name.BeforeExtra, &v.Members[i].Value})
		}
	case *hujson.Array:
		for i, element := range v.Elements {
			items = append(items, item{strconv.Itoa(i), element.StartOffset, element.BeforeExtra, &v.Elements[i]})
		}
	}
	return items
}

// indexOf finds the last item of a name, which is the one that a host reads if a key is there twice.
func indexOf(items []item, name string) int {
	for i, item := range slices.Backward(items) {
		if item.name == name {
			return i
		}
	}
	return -1
}

func (f *settingsFile) find(path ...string) *hujson.Value {
	value := &f.root
	for _, name := range path {
		items := itemsOf(value)
		at := indexOf(items, name)
		if at < 0 {
			return nil
		}
		value = items[at].value
	}
	return value
}

// findStrings returns the paths of the strings under a path that pass a test.
func (f *settingsFile) findStrings(path []string, test func(string) bool) (found [][]string) {
	value := f.find(path...)
	if value == nil {
		return nil
	} else if literal, ok := value.Value.(hujson.Literal); ok && test(literal.String()) {
		return [][]string{path}
	}
	for _, item := range itemsOf(value) {
		found = append(found, f.findStrings(append(slices.Clip(path), item.name), test)...)
	}
	return found
}

// replaceStrings reports whether any string passed the test.
func (f *settingsFile) replaceStrings(path []string, test func(string) bool, quoted string) bool {
	found := f.findStrings(path, test)
	for _, path := range found {
		if old := f.find(path...); old.Value.(hujson.Literal).String() != hujson.Literal(quoted).String() {
			f.splice(old.StartOffset, old.EndOffset, quoted)
			f.mustParse()
		}
	}
	return found != nil
}

// ensure adds an empty object or list at a path that has none.
func (f *settingsFile) ensure(path []string, empty string) error {
	switch value, last := f.find(path...), len(path)-1; {
	case value == nil:
		f.add(path[:last], strconv.Quote(path[last])+": "+empty)
	case byte(value.Value.Kind()) != empty[0]:
		return fmt.Errorf("%s was left as it is, because its %s is not of the form %s", f.path, strings.Join(path, "."), empty)
	}
	return nil
}

const blank = " \t\r\n"

// indentAt returns the indentation of the line that holds an offset.
func (f *settingsFile) indentAt(offset int) string {
	line := f.text[strings.LastIndexByte(f.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// add appends an item to the container at a path, on a line of its own and after any comment.
func (f *settingsFile) add(path []string, text string) {
	newline, step := "\n", "  "
	if strings.Contains(f.text, "\r\n") {
		newline = "\r\n"
	}
	if top := itemsOf(&f.root); top != nil {
		step = cmp.Or(f.indentAt(top[0].start), step)
	}
	container := f.find(path...)
	items, outer, closing := itemsOf(container), f.indentAt(container.StartOffset), container.EndOffset-1
	at, line := len(strings.TrimRight(f.text[:closing], blank)), newline+outer+step
	switch last := len(items) - 1; {
	case last < 0 && at == closing:
		f.splice(at, at, line+text+newline+outer)
	case last < 0:
		f.splice(at, at, line+text)
	default:
		if strings.Contains(f.text[container.StartOffset:items[last].start], "\n") {
			line = newline + f.indentAt(items[last].start)
		}
		if end := items[last].value; end.AfterExtra != nil { // The file has trailing commas.
			f.splice(at, at, line+text+",")
		} else {
			f.splice(at, at, line+text)
			f.splice(end.EndOffset, end.EndOffset, ",")
		}
	}
	f.mustParse()
}

// remove undoes add. Comments around the item stay.
func (f *settingsFile) remove(path []string) {
	items := itemsOf(f.find(path[:len(path)-1]...))
	at := indexOf(items, path[len(path)-1])
	commaAfter := func(i int) int { return items[i].value.EndOffset + len(items[i].value.AfterExtra) }
	gone := items[at]
	hasComma := at < len(items)-1 || gone.value.AfterExtra != nil
	if hasComma {
		f.splice(commaAfter(at), commaAfter(at)+1, "")
	}
	start := len(strings.TrimRight(f.text[:gone.start], blank))
	// A comment that ends the line before would swallow whatever follows on this one.
	if rest, _, _ := strings.Cut(f.text[gone.value.EndOffset:], "\n"); strings.TrimRight(rest, blank) != "" && bytes.Contains(gone.before, []byte("//")) {
		start = gone.start
	}
	f.splice(start, gone.value.EndOffset, "")
	if !hasComma && at > 0 {
		f.splice(commaAfter(at-1), commaAfter(at-1)+1, "")
	}
	f.mustParse()
}
