package schema

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// maxProblems is as many as one refusal has room for.
const maxProblems = 8

// ArgumentError is an argument that the model must change.
type ArgumentError struct {
	// Fix is a sentence for the model. It holds no value that was sent, since
	// that may be sensitive.
	Fix string
	// Path is set where the value that was sent is worth quoting.
	Path []string
	// At is the field that a schema refuses or misses, and Keyword the keyword that does so, if one does.
	At      []string
	Keyword string
}

func (e *ArgumentError) Error() string { return e.Fix }

// SetTo asks for another value at a path.
func SetTo(path []string, want string) *ArgumentError {
	return &ArgumentError{Fix: fmt.Sprintf("Set %s to %s.", PathName(path), want), Path: slices.Clone(path)}
}

// PathName writes a path as a model would: flights[0].date.
func PathName(path []string) string {
	var name strings.Builder
	for i, part := range path {
		if _, err := strconv.Atoi(part); err == nil && i > 0 {
			name.WriteString("[" + part + "]")
			continue
		}
		if i > 0 {
			name.WriteByte('.')
		}
		name.WriteString(clip(part))
	}
	return cmp.Or(name.String(), "the value")
}

// clip replaces a very long name with a placeholder. Cutting it would be unsafe: masking would not recognise half of
// a secret.
func clip(name string) string {
	if len(name) > 200 {
		return "(a very long name)"
	}
	return name
}

// leaves flattens an error to its causes, in a stable order. For anyOf and oneOf, it follows the branch that came
// closest to matching.
func leaves(e *jsonschema.ValidationError) []*jsonschema.ValidationError {
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		if len(e.Causes) > 0 {
			return closestBranch(e)
		}
	case *kind.Schema, *kind.Group, *kind.AllOf, *kind.Reference:
		var found []*jsonschema.ValidationError
		for _, cause := range e.Causes {
			found = append(found, leaves(cause)...)
		}
		slices.SortStableFunc(found, func(a, b *jsonschema.ValidationError) int {
			return cmp.Or(slices.Compare(a.InstanceLocation, b.InstanceLocation), strings.Compare(a.SchemaURL, b.SchemaURL))
		})
		if len(found) > 0 {
			return found[:min(len(found), maxProblems)]
		}
	}
	return []*jsonschema.ValidationError{e}
}

func closestBranch(union *jsonschema.ValidationError) []*jsonschema.ValidationError {
	var closest []*jsonschema.ValidationError
	wanted := &kind.Type{}
	for _, branch := range union.Causes {
		found := leaves(branch)
		if wrong, ok := found[0].ErrorKind.(*kind.Type); ok && len(found[0].InstanceLocation) == len(union.InstanceLocation) {
			wanted.Want = append(wanted.Want, wrong.Want...)
		} else if closest == nil || len(found) < len(closest) {
			closest = found
		}
	}
	if closest == nil {
		return []*jsonschema.ValidationError{{InstanceLocation: union.InstanceLocation, ErrorKind: wanted}}
	}
	return closest
}

var typeWords = map[string]string{
	"string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"array": "a list", "object": "an object", "null": "null",
}

var formatWords = map[string]string{
	"date":      "a YYYY-MM-DD date, such as 2026-01-31",
	"date-time": "an RFC 3339 time, such as 2026-01-31T09:00:00Z",
	"time":      "a time with its zone, such as 09:00:00Z",
	"duration":  "an ISO 8601 duration, such as PT15M",
	"email":     "an e-mail address, such as name@example.com",
	"uri":       "a full URL, such as https://example.com/page",
	"uuid":      "a UUID",
	"regex":     "a valid regular expression",
}

// describe turns one validation error into instructions for fixing it.
func describe(e *jsonschema.ValidationError) []*ArgumentError {
	at := e.InstanceLocation
	each := func(names []string, format string) (problems []*ArgumentError) {
		for _, name := range slices.Sorted(slices.Values(names)) {
			field := append(slices.Clone(at), name)
			problems = append(problems, &ArgumentError{Fix: fmt.Sprintf(format, PathName(field)), At: field})
		}
		return problems[:min(len(problems), maxProblems)]
	}
	count := func(bound string, want int, what string, got int) []*ArgumentError {
		return []*ArgumentError{{Fix: fmt.Sprintf("Give %s %s %d %s. Got %d.", PathName(at), bound, want, what, got)}}
	}
	switch failed := e.ErrorKind.(type) {
	case *kind.Required:
		return each(failed.Missing, "Add %s, which is required.")
	case *kind.DependentRequired:
		return each(failed.Missing, "Add %s, which is required with "+strings.ReplaceAll(failed.Prop, "%", "%%")+".")
	case *kind.Dependency:
		return each(failed.Missing, "Add %s, which is required with "+strings.ReplaceAll(failed.Prop, "%", "%%")+".")
	case *kind.AdditionalProperties:
		return each(failed.Properties, "Remove %s, which is not a known field.")
	case *kind.PropertyNames:
		return each([]string{failed.Property}, "Remove or rename %s, which is not an allowed name.")
	case *kind.FalseSchema:
		return []*ArgumentError{{Fix: fmt.Sprintf("Remove %s, which is not allowed.", PathName(at))}}
	case *kind.UniqueItems:
		return []*ArgumentError{{Fix: fmt.Sprintf("Remove the repeated item %s[%d].", PathName(at), failed.Duplicates[1])}}
	case *kind.MinItems:
		return count("at least", failed.Want, "items", failed.Got)
	case *kind.MaxItems:
		return count("at most", failed.Want, "items", failed.Got)
	case *kind.MinLength:
		return count("at least", failed.Want, "characters", failed.Got)
	case *kind.MaxLength:
		return count("at most", failed.Want, "characters", failed.Got)
	case *kind.MinProperties:
		return count("at least", failed.Want, "fields", failed.Got)
	case *kind.MaxProperties:
		return count("at most", failed.Want, "fields", failed.Got)
	}
	return []*ArgumentError{SetTo(at, wanted(e.ErrorKind))}
}

func wanted(failed jsonschema.ErrorKind) string {
	switch failed := failed.(type) {
	case *kind.Type:
		words := make([]string, len(failed.Want))
		for i, name := range failed.Want {
			words[i] = typeWords[name]
		}
		return strings.Join(slices.Compact(words), " or ")
	case *kind.Enum:
		return "one of " + choices(failed.Want)
	case *kind.Const:
		return choices([]any{failed.Want})
	case *kind.Format:
		return cmp.Or(formatWords[failed.Want], "a valid "+failed.Want)
	case *kind.Pattern:
		if len(failed.Want) > 120 {
			return "text in the form that its description and pattern give"
		}
		return "text that matches " + failed.Want
	case *kind.Minimum:
		return "at least " + bound(failed.Want)
	case *kind.Maximum:
		return "at most " + bound(failed.Want)
	case *kind.ExclusiveMinimum:
		return "more than " + bound(failed.Want)
	case *kind.ExclusiveMaximum:
		return "less than " + bound(failed.Want)
	case *kind.MultipleOf:
		return "a multiple of " + bound(failed.Want)
	case *kind.OneOf:
		return "a value that fits exactly one of its forms"
	}
	return "a value that fits its schema"
}

func bound(number *big.Rat) string { return decimal.NewFromBigRat(number, 20).String() }

func choices(values []any) string {
	var listed []string
	length := 0
	for _, value := range values {
		text := string(jsonvalue.Encode(value))
		if length += len(text) + 2; length > 200 && len(listed) > 0 {
			return fmt.Sprintf("%s, or %d more", strings.Join(listed, ", "), len(values)-len(listed))
		}
		listed = append(listed, text)
	}
	return strings.Join(listed, ", ")
}
