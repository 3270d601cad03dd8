package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Patch edits the text of one document so that it holds the wanted value,
// and touches only the lines whose values change: the user's layout and comments
// stay. It reports false if the edited text would not mean exactly that value,
// as when a change cuts an anchor off from its aliases.
func Patch(text string, want *source.Node) (string, bool) {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	have, ok := ParseOne(text)
	if !ok {
		return "", false
	}
	p := patcher{lines: slices.Collect(strings.Lines(text))}
	var patched string
	switch {
	case have == nil:
		patched = text + Document(want)
	case p.isBlock(have, 0, len(p.lines)):
		patched = p.blockMap(have, want, 0, len(p.lines))
	default:
		patched = p.comments(0, len(p.lines), 0) + Document(want)
	}
	got, ok := ParseOne(patched)
	return patched, ok && got.Equal(want)
}

// ParseOne parses a text of at most one document, and reports whether it is that.
func ParseOne(text string) (*source.Node, bool) {
	documents, problems := source.ParseYAML(&source.File{Text: text})
	if len(documents) != 1 {
		return nil, len(problems) == 0 && len(documents) == 0
	}
	return documents[0], true
}

// patcher works on ranges of lines, counted from 0.
type patcher struct{ lines []string }

func (p patcher) text(from, to int) string { return strings.Join(p.lines[from:to], "") }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// isBlock reports whether a map is written within these lines, a key to a line.
func (p patcher) isBlock(n *source.Node, from, to int) bool {
	for _, field := range n.Fields {
		line := field.Pos.Line - 1
		if line < from || line >= to || indentOf(p.lines[line]) != field.Pos.Column-1 || field.Pos.Column != n.Fields[0].Pos.Column {
			return false
		}
		from = line + 1
	}
	return len(n.Fields) > 0 && !strings.HasSuffix(strings.TrimSpace(p.text(min(n.Pos.Line, n.Fields[0].Pos.Line)-1, n.Fields[0].Pos.Line-1)), "{")
}

// end returns the index after the last line of the entry that starts at line. Blank lines and comments that belong to
// the next entry are not included.
func (p patcher) end(line, to int) int {
	indent, end := indentOf(p.lines[line]), line+1
	for at := end; at < to; at++ {
		content := strings.TrimSpace(p.lines[at])
		switch own := indentOf(p.lines[at]); {
		case content == "" || content[0] == '#' && own <= indent:
		case own > indent || own == indent && strings.ContainsRune("-]}", rune(content[0])) && !DocumentMarker.MatchString(p.lines[at]):
			end = at + 1
		default:
			return end
		}
	}
	return end
}

func (p patcher) blockMap(have, want *source.Node, from, to int) string {
	var out strings.Builder
	indent := have.Fields[0].Pos.Column - 1
	// A new key goes after the key that comes before it in the wanted map.
	added, previous := map[string]string{}, have.Fields[len(have.Fields)-1].Name
	for _, field := range want.Fields {
		if have.Get(field.Name) != nil {
			previous = field.Name
		} else {
			added[previous] += Field(field, indent)
		}
	}
	for _, field := range have.Fields {
		start := field.Pos.Line - 1
		end := p.end(start, to)
		out.WriteString(p.text(min(from, start), start))
		out.WriteString(p.entry(field, want.Get(field.Name), start, end))
		out.WriteString(added[field.Name])
		from = end
	}
	return out.String() + p.text(from, to)
}

func (p patcher) entry(field source.Field, want *source.Node, start, end int) string {
	have, indent := field.Value, field.Pos.Column-1
	switch {
	case want == nil:
		return p.comments(start, end, indent)
	case have.Equal(want):
		return p.text(start, end)
	case len(want.Fields) > 0 && p.isBlock(have, start+1, end):
		return p.blockMap(have, want, start, end)
	case p.growsList(have, want, start):
		var w writer
		for _, item := range want.Items[len(have.Items):] {
			w.value("-", item, indentOf(p.lines[have.Items[0].Pos.Line-1]), false)
		}
		return p.text(start, end) + w.String()
	}
	return p.comments(start, end, indent) + Field(source.Entry(field.Name, want), indent)
}

// growsList reports whether a list with dashes only gains items at its end.
func (p patcher) growsList(have, want *source.Node, start int) bool {
	n := len(have.Items)
	return n > 0 && len(want.Items) > n && slices.EqualFunc(have.Items, want.Items[:n], (*source.Node).Equal) &&
		have.Items[0].Pos.Line-1 > start && strings.HasPrefix(strings.TrimSpace(p.lines[have.Items[0].Pos.Line-1]), "- ")
}

var (
	// DocumentMarker matches a line that starts or ends a document.
	DocumentMarker = lazy.Regexp(`^(---|\.\.\.)(\s|$)`)
	comment        = lazy.Regexp(`(?m)(?:^|[ \t])(#.*)$`)
)

// comments returns the comments in lines that are being replaced, so that they can be kept.
func (p patcher) comments(from, to, indent int) string {
	text := p.text(from, to)
	if !strings.Contains(text, "#") {
		return ""
	}
	// Only a parser can tell a comment from a # inside text. If the lines do not parse on their own, because of an
	// alias, everything that looks like a comment is kept.
	var root yaml.Node
	var found []string
	var collect func(*yaml.Node)
	collect = func(n *yaml.Node) {
		found = append(found, n.HeadComment, n.LineComment)
		for _, inner := range n.Content {
			collect(inner)
		}
		found = append(found, n.FootComment)
	}
	if yaml.Unmarshal([]byte(text), &root) == nil {
		collect(&root)
		text = strings.Join(found, "\n")
	}
	var w writer
	for _, match := range comment.FindAllStringSubmatch(text, -1) {
		w.line(indent, match[1])
	}
	return w.String()
}
