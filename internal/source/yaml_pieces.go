package source

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/parallel"
)

// A large file is nearly always one long list under a top-level key, such as `tests`. The
// library reads on one core, so such a list is cut between its items and read on all of them.

// pieceSize is about how many bytes of the list one core reads at a time.
const pieceSize = 32 << 10

// piece is the text of some consecutive items of a list.
type piece struct {
	text        string
	linesBefore int
}

// parseInPieces gives the documents that the whole text would. It reports false if
// the file has no long list, has a problem, or might read otherwise once it is cut.
func parseInPieces(file *File, strict bool, size int) ([]*Node, bool) {
	text := file.Text
	// A directive changes what a tag means, and the library counts these characters as line ends.
	unusual := func(mark string) bool { return strings.Contains(text, mark) }
	if len(text) < 2*size || text[0] == '%' || slices.ContainsFunc([]string{"\n%", "\r", "\u0085", "\u2028", "\u2029", "\ufeff"}, unusual) {
		return nil, false
	}
	pieces, rest := cutList(text, size)
	if len(pieces) < 2 {
		return nil, false
	}
	outer := newYAMLConverter(file, strict)
	documents, problems := outer.documents(rest, 0)
	list := listOnLine(documents, pieces[0].linesBefore+1)
	if problems != nil || list == nil || len(outer.anchored) > 0 {
		return nil, false
	}
	lists, nodes := make([]*Node, len(pieces)), make([]int, len(pieces))
	parallel.Each(len(pieces), func(i int) {
		c := newYAMLConverter(file, strict)
		c.linesBefore = pieces[i].linesBefore
		// A cut inside quotes or brackets leaves them open, and an alias of another piece's anchor is unknown.
		if found, _ := c.documents(pieces[i].text, 1); len(found) == 1 {
			lists[i], nodes[i] = found[0], c.nodes
		}
	})
	list.Items = nil
	for i, part := range lists {
		if outer.nodes += nodes[i]; !part.Is(List) || outer.nodes > maxNodes {
			return nil, false
		}
		list.Items = append(list.Items, part.Items...)
	}
	return documents, true
}

// cutList cuts the first long list that follows a line with no indent. In the
// rest of the text, one item and blank lines stand in for the pieces.
func cutList(text string, size int) (pieces []piece, rest string) {
	var dash string // how the items of the list start, with their indent; "" outside one
	var listStart, pieceStart, pieceLine, at, line int
	afterKey := false
lines:
	for content := range strings.Lines(text) {
		indent := indentOf(content)
		body := content[indent:]
		switch {
		case body == "" || body[0] == '\n' || body[0] == '#':
		case afterKey && strings.HasPrefix(body, "- "):
			dash, listStart, pieceStart, pieceLine, afterKey = content[:indent+2], at, at, line, false
		case dash != "" && strings.HasPrefix(content, dash):
			if at-pieceStart >= size {
				pieces = append(pieces, piece{text[pieceStart:at], pieceLine})
				pieceStart, pieceLine = at, line
			}
		case indent > 0:
			afterKey = false
		case pieces == nil:
			dash, afterKey = "", true
		default:
			break lines
		}
		at, line = at+len(content), line+1
	}
	blanks := strings.Repeat("\n", strings.Count(text[listStart:at], "\n"))
	return append(pieces, piece{text[pieceStart:at], pieceLine}), text[:listStart] + dash + "0" + blanks + text[at:]
}

// listOnLine finds the value of a top-level key that is a list of one item, which is on that line.
func listOnLine(documents []*Node, line int) *Node {
	for _, document := range documents {
		for _, field := range document.Fields {
			if list := field.Value; len(list.Items) == 1 && list.Pos.Line == line && list.Items[0].Is(Number) {
				return list
			}
		}
	}
	return nil
}
