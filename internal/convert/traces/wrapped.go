package traces

import (
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// spanArguments returns the arguments in what a tool's span recorded as its input. Instrumentation records them as
// the tool's function got them, which may be in Python's notation or inside a wrapper. exact reports whether they are
// certain to be as the model wrote them.
func spanArguments(recorded jsonvalue.Raw, fromLangSmith bool) (arguments jsonvalue.Raw, exact bool) {
	arguments = jsonOrPython(recorded)
	wrapper := asFields(arguments)
	delete(wrapper, "sanitize_inputs_outputs")
	positional, named := asList(wrapper["args"]), wrapper.object("kwargs")
	inner := wrapper["input"]
	switch {
	case len(wrapper) == 2 && positional != nil && named != nil && len(positional) == 0:
		return parameters(wrapper["kwargs"]), false
	case len(wrapper) == 2 && positional != nil && named != nil:
		// Only the model's request has the names of positional arguments, unless they are one dict.
		if inner = nil; len(positional) == 1 && len(named) == 0 {
			inner = positional[0]
		}
	case wrapper.has("input_str") && wrapper.has("kwargs"): // Traceloop
		inner = wrapper.first("inputs", "input_str")
	case len(wrapper) != 1 || inner == nil || !fromLangSmith:
		return arguments, wrapper != nil
	}
	if inner = jsonOrPython(inner); inner.Kind() == '{' {
		return inner, false
	}
	return arguments, false
}

func jsonOrPython(raw jsonvalue.Raw) jsonvalue.Raw {
	arguments := parameters(raw)
	if arguments.Kind() == '"' {
		// Some exports put JSON in a string twice.
		for _, again := range []jsonvalue.Raw{jsonvalue.Raw(asText(arguments)), pythonLiteral(asText(arguments))} {
			if object := parameters(again); object.Kind() == '{' {
				return object
			}
		}
	}
	return arguments
}

var pythonToken = lazy.Regexp(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b(?:True|False|None)\b`)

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
