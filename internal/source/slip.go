package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

var (
	curlyQuoted = lazy.Regexp(`^[“”‘’„].*[“”‘’]$`)
	tightDash   = lazy.Regexp(`^-[\pL_"']`)
)

// oddSpace reports whether a character looks like a space but is text to YAML,
// as in lines that were copied from a web page.
func oddSpace(r rune) bool { return r != ' ' && unicode.Is(unicode.Zs, r) }

// CurlyQuoted reports whether text is in the quotes of a word processor.
func CurlyQuoted(text string) bool {
	return text != "" && text[0] > unicode.MaxASCII && curlyQuoted.MatchString(text)
}

// typeTags are those that YAML defines.
var typeTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map", "!!merge", "!!binary", "!!timestamp", "!!set", "!!omap", "!!pairs"}

// swallowsText reports whether YAML took the start of a value for a tag. It reads `! args.dry` as args.dry, which
// is the opposite, and `!!args.dry` as an empty value.
func swallowsText(n *yaml.Node) bool {
	return n.Tag == "!" || n.Style&yaml.TaggedStyle != 0 && !slices.Contains(typeTags, n.Tag)
}

// checkTypos refuses valid YAML that does not say what its author meant. Accepting it could silently change a
// limit or turn a mask off.
func (c *yamlConverter) checkTypos(n *yaml.Node) {
	if isPlain(n) && CurlyQuoted(n.Value) {
		c.fail(n, "syntax", "YAML reads curly quotes as part of the text", `use straight quotes: "…"`)
	}
	if isPlain(n) && n.Anchor != "" && (n.Value == "" || n.Anchor[0] == '&') {
		c.fail(n, "syntax", fmt.Sprintf("YAML reads &%s as an anchor, not as text", n.Anchor), "put quotes around text that starts with &, or follow an anchor's name with a value")
	}
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		switch key, value := n.Content[i], n.Content[i+1]; {
		case isPlain(key) && strings.TrimFunc(key.Value, oddSpace) != key.Value:
			c.fail(key, "syntax", fmt.Sprintf("the key %.60q has a space that YAML reads as text", key.Value), fixOddSpace)
		case !isPlain(value):
		case value.Value == "" && n.Style&yaml.FlowStyle != 0 && !c.followsColon(value):
			c.fail(key, "syntax", fmt.Sprintf("%.60q is read as a key with no value", key.Value),
				"inside { }, put quotes around text that holds a comma, write numbers without commas, and put a space after each colon")
		case value.Line > key.Line && tightDash.MatchString(value.Value):
			c.fail(value, "syntax", "this is read as text, not as a list", "put a space after each -")
		}
	}
}

// followsColon tells {a: } from {a}. The library places an empty value at the token after it.
func (c *yamlConverter) followsColon(n *yaml.Node) bool {
	line, column := c.file.Line(c.position(n).Line), 0
	for at := range line {
		if column++; column == n.Column {
			return strings.HasSuffix(strings.TrimRight(line[:at], " "), ":")
		}
	}
	return false
}

func isPlain(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }

const (
	fixOddSpace = "replace the no-break or wide spaces with plain ones"
	fixTag      = "put quotes around text that starts with !"
)

// syntaxFix guesses from a line that does not parse, and the library's message, what went wrong.
func syntaxFix(above, line, message string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		return "remove the lines of backticks, which are Markdown"
	case strings.HasPrefix(line, "<<<<<<<"):
		return "settle the merge conflict"
	case strings.ContainsFunc(line, oddSpace), strings.Contains(message, "mapping values") && strings.ContainsFunc(above, oddSpace):
		return fixOddSpace
	case strings.Contains(message, "expected ':'"):
		return "follow the key with a plain colon and a space, or indent the line if it continues the one above"
	case strings.Contains(message, "mapping values"):
		return `quote text that holds ": ", or line this key up with its neighbours`
	case strings.Contains(message, "tag"):
		return fixTag
	case strings.Contains(message, "anchor"), strings.Contains(message, "alphabetic or numeric"):
		return `quote text that starts with * or &, as in "*", or define the anchor first`
	}
	return "check the indentation, brackets and quotes here and on the lines above"
}
