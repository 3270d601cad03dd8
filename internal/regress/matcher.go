package regress

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// matcher says whether a value of a call's arguments is one that a question describes.
type matcher func(got any) bool

var operators = []string{"$one_of", "$contains", "$matches", "$gt", "$gte", "$lt", "$lte", "$eq"}

func equalTo(want any) matcher { return func(got any) bool { return jsonvalue.Equal(want, got) } }

// having matches an object whose fields all match. It may have more, and an absent one is null.
func having(fields map[string]matcher) matcher {
	return func(got any) bool {
		object, ok := got.(jsonvalue.Object)
		for name, matches := range fields {
			ok = ok && matches(object[name])
		}
		return ok
	}
}

func listOf(items []matcher) matcher {
	return func(got any) bool {
		list, ok := got.([]any)
		return ok && slices.EqualFunc(items, list, func(matches matcher, item any) bool { return matches(item) })
	}
}

// like returns a matcher for a recorded value. Keys that start with $ are ordinary keys here, not operators.
func like(want any) matcher {
	switch want := want.(type) {
	case jsonvalue.Object:
		return having(likeFields(want))
	case []any:
		var items []matcher
		for _, item := range want {
			items = append(items, like(item))
		}
		return listOf(items)
	}
	return equalTo(want)
}

func likeFields(want jsonvalue.Object) map[string]matcher {
	fields := map[string]matcher{}
	for name, value := range want {
		fields[name] = like(value)
	}
	return fields
}

func isOperator(field source.Field) bool { return strings.HasPrefix(field.Name, "$") }

// matcher reads a value of a pattern. A map with a key that starts with $ is a set of operators, which must all hold.
func (r *reader) matcher(n *source.Node) matcher {
	switch {
	case n.Is(source.List):
		return listOf(r.matchers(n.Items))
	case !n.Is(source.Map):
		return equalTo(n.Value())
	case !slices.ContainsFunc(n.Fields, isOperator):
		return having(r.fieldMatchers(n))
	}
	var all []matcher
	for _, field := range n.Fields {
		all = append(all, r.operator(field))
	}
	return func(got any) bool {
		return !slices.ContainsFunc(all, func(matches matcher) bool { return !matches(got) })
	}
}

func (r *reader) matchers(items []*source.Node) (all []matcher) {
	for _, item := range items {
		all = append(all, r.matcher(item))
	}
	return all
}

func (r *reader) fieldMatchers(n *source.Node) map[string]matcher {
	fields := map[string]matcher{}
	for _, field := range n.Fields {
		fields[field.Name] = r.matcher(field.Value)
	}
	return fields
}

func (r *reader) operator(field source.Field) matcher {
	operand := field.Value
	takes := func(ok bool, what, example string) {
		if !ok {
			r.Fail(field.Pos, "invalid-value", field.Name+" takes "+what, fmt.Sprintf("write {%s: %s}", field.Name, example))
		}
	}
	switch field.Name {
	case "$eq":
		return equalTo(operand.Value())
	case "$one_of":
		takes(len(operand.Items) > 0, "a list", "[a, b]")
		choices := r.matchers(operand.Items)
		return func(got any) bool {
			return slices.ContainsFunc(choices, func(matches matcher) bool { return matches(got) })
		}
	case "$contains":
		takes(operand.Is(source.String) && operand.Text != "", "text", `"some words"`)
		return onText(func(text string) bool { return hasText(text, operand.Text) })
	case "$matches":
		takes(operand.Is(source.String) && operand.Text != "", "a regular expression", `'^A\d+$'`)
		pattern, err := regexp.Compile(operand.Text)
		if err != nil {
			r.Fail(operand.Pos, "invalid-value", err.Error(), "use RE2's syntax, which has no look-ahead or back-references")
		}
		return onText(func(text string) bool { return pattern.MatchString(text) })
	case "$gt", "$gte", "$lt", "$lte":
		takes(operand.Is(source.Number), "a number", "50")
		signs := map[string][]int{"$gt": {1}, "$gte": {0, 1}, "$lt": {-1}, "$lte": {-1, 0}}[field.Name]
		// Some tools take amounts as text, and a model may quote a number.
		return onText(func(text string) bool {
			value, _ := jsonvalue.Parse([]byte(text))
			number, ok := value.(jsonvalue.Number)
			return ok && slices.Contains(signs, jsonvalue.Decimal(number).Cmp(jsonvalue.Decimal(jsonvalue.Number(operand.Text))))
		})
	}
	r.Fail(field.Pos, "unknown-key", fmt.Sprintf("there is no operator %.80s", field.Name),
		source.Suggest(field.Name, operators)+"; for a map that really has such keys, write {$eq: {...}}")
	return nil
}

// onText matches a string, or a number by its digits.
func onText(matches func(string) bool) matcher {
	return func(got any) bool {
		if number, ok := got.(jsonvalue.Number); ok {
			return matches(string(number))
		}
		text, ok := got.(string)
		return ok && matches(text)
	}
}

func hasText(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
