package traces

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

var pythonToken = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b(?:True|False|None)\b`)

// pythonLiteral respells Python's repr of a dict as JSON. Instrumentation
// records str(arguments) where the model sent sound JSON, so leaving it as text
// would blame the model. The caller checks that the result parses.
func pythonLiteral(text string) jsonvalue.Raw {
	return jsonvalue.Raw(pythonToken.ReplaceAllStringFunc(text, func(token string) string {
		switch token {
		case "True", "False":
			return strings.ToLower(token)
		case "None":
			return "null"
		}
		var value []rune
		for rest := token[1 : len(token)-1]; rest != ""; {
			r, _, tail, err := strconv.UnquoteChar(rest, token[0])
			if err != nil {
				return token
			}
			value, rest = append(value, r), tail
		}
		return string(jsonvalue.Quote(string(value)))
	}))
}
