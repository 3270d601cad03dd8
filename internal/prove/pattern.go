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

// preferText asks for the schema's own example or, where that cannot be had, for text that fits it and can be read.
func (e *encoder) preferText(term string, shape *schema.Shape) {
	if usual, ok := shape.Example().(string); ok {
		e.prefer(e.same(term, e.quote(usual)))
	}
	if shape != nil {
		for _, pattern := range shape.Patterns() {
			e.wantExact(e.test("str.in_re", term, e.regular(pattern)))
		}
	}
	e.prefer(e.same(term, e.quote("b")))
	e.prefer(not(e.same(term, `""`)))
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
		parts = []string{"re.none", "(str.to_re " + e.quote(schema.Matching(pattern)) + ")"}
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
