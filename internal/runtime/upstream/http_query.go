package upstream

import (
	"net/url"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

var separators = map[string]string{contract.StyleCommas: ",", contract.StyleSpaces: " ", contract.StylePipes: "|"}

// fillQuery puts the arguments after the parameters that the settings fix.
func fillQuery(fixed string, arguments jsonvalue.Object, styles map[string]string) (string, error) {
	given, err := url.ParseQuery(fixed)
	if err != nil {
		return "", unsent{err}
	}
	query := form{text: []byte(given.Encode()), fixed: given}
	for _, name := range jsonvalue.Keys(arguments) {
		value, style := arguments[name], styles[name]
		if items, isList := value.([]any); isList && separators[style] != "" {
			if value, err = joinItems(name, items, separators[style]); err != nil {
				return "", err
			}
		} else if style == contract.StyleJSON && value != nil {
			value = string(jsonvalue.Encode(value))
		}
		query.brackets = style == contract.StyleBrackets
		if err := query.add(name, value); err != nil {
			return "", err
		}
	}
	return string(query.text), nil
}

// joinItems makes one value of a list; of an empty one, nil.
func joinItems(name string, items []any, separator string) (any, error) {
	var texts []string
	for _, item := range items {
		// The server would split such an item into values that were not checked.
		if text, isScalar := scalarText(item); isScalar && !strings.Contains(text, separator) {
			texts = append(texts, text)
		} else if item != nil {
			return nil, unsendable(runtime.ParamInvalid, "Put only numbers, and texts without %q, in %s.", separator, name)
		}
	}
	if texts == nil {
		return nil, nil
	}
	return strings.Join(texts, separator), nil
}
