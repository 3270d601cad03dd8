package prove

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/schema"
)

// A schema's pattern is ECMA-262, which Go's parser reads only in part and not
// always alike. So a pattern helps to choose examples, and never to prove.

func patternsOf(shape *schema.Shape) []*syntax.Regexp {
	var patterns []*syntax.Regexp
	for _, schema := range schemasOf(shape) {
		if schema.Pattern == nil {
			continue
		}
		if parsed, err := syntax.Parse(schema.Pattern.String(), syntax.Perl); err == nil {
			patterns = append(patterns, parsed)
		}
	}
	return patterns
}

func (e *encoder) preferPatterns(term string, shape *schema.Shape) {
	for _, pattern := range patternsOf(shape) {
		e.preferences = append(e.preferences, e.test("str.in_re", term, e.regular(pattern)))
	}
}

// regular writes some of the strings that match a pattern.
func (e *encoder) regular(pattern *syntax.Regexp) string {
	parts := make([]string, len(pattern.Sub))
	for i, sub := range pattern.Sub {
		parts[i] = e.regular(sub)
	}
	switch pattern.Op {
	case syntax.OpLiteral:
		return "(str.to_re " + e.quote(string(pattern.Rune)) + ")"
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return `(re.range " " "~")`
	case syntax.OpCharClass:
		parts = []string{"re.none", "(str.to_re " + e.quote(matching(pattern)) + ")"}
		for span := range slices.Chunk(pattern.Rune, 2) {
			if low, high := max(span[0], ' '), min(span[1], '~'); low <= high {
				parts = append(parts, fmt.Sprintf(`(re.range "\u{%x}" "\u{%x}")`, low, high))
			}
		}
		fallthrough
	case syntax.OpAlternate:
		return "(re.union " + strings.Join(parts, " ") + ")"
	case syntax.OpConcat:
		return "(re.++ " + strings.Join(parts, " ") + ")"
	case syntax.OpCapture:
		return parts[0]
	case syntax.OpStar:
		return "(re.* " + parts[0] + ")"
	case syntax.OpPlus:
		return "(re.+ " + parts[0] + ")"
	case syntax.OpQuest:
		return "(re.opt " + parts[0] + ")"
	case syntax.OpRepeat:
		most := pattern.Max
		if most < 0 {
			most = pattern.Min + longestMinimum
		}
		return fmt.Sprintf("((_ re.loop %d %d) %s)", pattern.Min, most, parts[0])
	default:
		return `(str.to_re "")`
	}
}

// matching returns a short string that is likely to match.
func matching(pattern *syntax.Regexp) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, r := range append([]rune("aA1"), pattern.Rune...) {
			for span := range slices.Chunk(pattern.Rune, 2) {
				if span[0] <= r && r <= span[1] {
					return string(r)
				}
			}
		}
		return ""
	case syntax.OpConcat:
		var text strings.Builder
		for _, sub := range pattern.Sub {
			text.WriteString(matching(sub))
		}
		return text.String()
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return matching(pattern.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(matching(pattern.Sub[0]), pattern.Min)
	default:
		return ""
	}
}
