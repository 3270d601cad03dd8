package schema

import (
	"bytes"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// remains drops the parts of a schema's error that a mask could explain, and
// reports whether any is left. With steers, a mask may have chosen between then and else.
func remains(m jsonvalue.Places, e *jsonschema.ValidationError, steers bool) bool {
	if len(m) == 0 {
		return true
	}
	if m.Covers(e.InstanceLocation) {
		return false
	}
	branches := len(e.Causes)
	e.Causes = slices.DeleteFunc(e.Causes, func(cause *jsonschema.ValidationError) bool { return !remains(m, cause, steers) })
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return len(e.Causes) == branches && (branches > 0 || !m.Touches(e.InstanceLocation))
	case *kind.Not, *kind.Const, *kind.Enum, *kind.UniqueItems, *kind.Contains, *kind.MinContains, *kind.MaxContains:
		return !m.Touches(e.InstanceLocation)
	}
	_, keywords, _ := strings.Cut(e.SchemaURL, "#")
	if steps := strings.Split(keywords, "/"); steers && (slices.Contains(steps, "then") || slices.Contains(steps, "else")) {
		return false
	}
	return branches == 0 || len(e.Causes) > 0
}

// steers reports whether an `if` in the schema could read a masked value.
func steers(m jsonvalue.Places, schema *source.Node) bool {
	if len(m) == 0 {
		return false
	}
	if condition := schema.Get("if"); condition != nil {
		text := condition.JSON()
		mentions := func(name string) bool { return bytes.Contains(text, jsonvalue.Quote(name)) }
		if mentions("$ref") || slices.ContainsFunc(m, func(path jsonvalue.Path) bool { return slices.ContainsFunc(path, mentions) }) {
			return true
		}
	}
	return slices.ContainsFunc(schema.Items, func(item *source.Node) bool { return steers(m, item) }) || slices.ContainsFunc(schema.Fields, func(field source.Field) bool { return steers(m, field.Value) })
}
