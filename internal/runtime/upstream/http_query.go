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
	if err := checkNames(arguments); err != nil {
		return "", err
	}
	query := form{text: []byte(given.Encode()), fixed: given}
	for _, name := range jsonvalue.Keys(arguments) {
		value, style := arguments[name], styles[name]
		if whole, _, isPart := strings.Cut(name, "["); isPart && styles[whole] != "" {
			return "", partOf(whole)
		}
		if separators[style] != "" {
			if value, err = joinItems(name, value, separators[style]); err != nil {
				return "", err
			}
		} else if style == contract.StyleJSON && value != nil {
			value = string(jsonvalue.Encode(value))
		}
		if style == contract.StyleAppended {
			name += "[]"
		}
		query.brackets, query.commas = style == contract.StyleBrackets, style == contract.StyleCommas
		if err := query.add(name, value); err != nil {
			return "", err
		}
	}
	return string(query.text), nil
}

// joinItems joins a list, or a single item, into one string. It returns nil for an empty list.
func joinItems(name string, value any, separator string) (any, error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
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
