package names

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// Expressions are scanned with patterns, because CEL's parser gives no syntax tree for half-typed text.
var (
	wordPattern = lazy.Regexp(`\w+`)
	celPattern  = lazy.Regexp(`//.*|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\.?\w+(?:\s*\.\??\w+)*`)

	// The text next to a string shows what kind of name it holds: in "refund" in called, it is a tool's name.
	afterString = map[string]lazy.Pattern{
		tool: lazy.Regexp(`^\s*in\s+called\b`), label: lazy.Regexp(`^\s*in\s+labels\b`), role: lazy.Regexp(`^\s*in\s+user\.roles\b`),
	}
	agentIs = lazy.Regexp(`\bagent\s*[=!]=\s*$`)
)

// celMentions finds the variables of an expression, with their fields, and the names in its strings.
func celMentions(text string) (found []Mention) {
	for _, at := range celPattern.FindAllStringIndex(text, -1) {
		switch match := text[at[0]:at[1]]; match[0] {
		case '/', '.':
		case '"', '\'':
			for kind, after := range afterString {
				if after.MatchString(text[at[1]:]) {
					found = append(found, quoted(name{kind}, at[0], match))
				}
			}
			if agentIs.MatchString(text[max(0, at[0]-40):at[0]]) {
				found = append(found, quoted(name{agent}, at[0], match))
			}
		default:
			path := name{cel}
			for _, word := range wordPattern.FindAllStringIndex(match, -1) {
				path = path.child(match[word[0]:word[1]])
				found = append(found, Mention{Start: at[0] + word[0], End: at[0] + word[1], name: path})
			}
		}
	}
	return found
}

// quoted is the mention inside a string, which may not be closed yet.
func quoted(parent name, start int, literal string) Mention {
	inside := strings.TrimSuffix(literal[1:], literal[:1])
	return Mention{Start: start + 1, End: start + 1 + len(inside), name: parent.child(inside)}
}
