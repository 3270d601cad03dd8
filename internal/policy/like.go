package policy

import (
	"regexp/syntax"
	"strconv"
	"strings"
)

// likePattern translates a regular expression, given as a Cedar string, into a `like` pattern that matches exactly
// the same texts. Most regular expressions have no such pattern.
func likePattern(quoted string) (pattern string, same bool) {
	text, err := strconv.Unquote(quoted)
	if err != nil || clip(quoted) != quoted {
		return "", false
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return "", false
	}
	parts, before, after := []*syntax.Regexp{parsed}, "*", "*"
	if parsed.Op == syntax.OpConcat {
		parts = parsed.Sub
	}
	if parts[0].Op == syntax.OpBeginText {
		parts, before = parts[1:], ""
	}
	if last := len(parts) - 1; last >= 0 && parts[last].Op == syntax.OpEndText {
		parts, after = parts[:last], ""
	}
	if len(parts) != 1 || parts[0].Op != syntax.OpLiteral || parts[0].Flags&syntax.FoldCase != 0 {
		return "", false
	}
	literal := quote(string(parts[0].Rune))
	return before + strings.ReplaceAll(literal[1:len(literal)-1], "*", `\*`) + after, true
}
