package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// mayBeMisread reports whether a script has text that the parser and bash read differently,
// so that what one takes for a string could be a command to the other.
func (r *reader) mayBeMisread(source string, file *syntax.File) bool {
	// The parser takes a carriage return for a space, and does not join a $ to the next line.
	differs := strings.Contains(source, "\r") || strings.Contains(source, "$\\\n")
	between := func(from, to syntax.Pos) string {
		start := min(int(from.Offset()), len(source))
		text := source[start:min(max(start, int(to.Offset())), len(source))]
		r.spend(len(text) / 64)
		return text
	}
	var substitutionEnd uint // where the last one so far ends
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.ProcSubst:
			substitutionEnd = max(substitutionEnd, n.End().Offset())
		case *syntax.CmdSubst:
			substitutionEnd = max(substitutionEnd, n.End().Offset())
			// To bash the next backquote ends it, even one in quotes.
			differs = differs || n.Backquotes && strings.Count(between(n.Left, n.Right), "`") > 1
		case *syntax.Redirect:
			if n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc {
				delimiter := between(n.Word.Pos(), n.Word.End())
				differs = differs || !plainDelimiter.MatchString(delimiter) || n.Hdoc != nil && endsEarlier(between(n.Hdoc.Pos(), n.Hdoc.End()), delimiter, n.Pos().Offset() < substitutionEnd)
			}
		}
		return !differs && r.pastLimit == nil
	})
	return differs
}

var plainDelimiter = lazy.Regexp(`^(\\?[\w.@%+-]+|'[^'\n]+'|"[^"\\\n$]+")$`)

// endsEarlier reports whether bash may end a here-document before its last line. It joins
// lines first, pays no heed to the substitutions in them, and inside one also ends at "EOF…)".
func endsEarlier(document, delimiter string, inSubstitution bool) bool {
	name := strings.Trim(delimiter, `\'"`)
	if name == delimiter {
		document = strings.ReplaceAll(document, "\\\n", "")
	}
	for line := range strings.Lines(document) {
		rest, starts := strings.CutPrefix(strings.TrimLeft(line, "\t"), name)
		if starts && (rest == "\n" || inSubstitution && strings.Contains(rest, ")")) {
			return true
		}
	}
	return false
}
