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

// pruneMaskedErrors drops the parts of a validation error that masking could have caused, and reports whether any is
// left. If maskedIf is set, a masked value may have decided an `if`, so errors under then and else are dropped too.
func pruneMaskedErrors(m jsonvalue.Places, e *jsonschema.ValidationError, maskedIf bool) bool {
	if len(m) == 0 {
		return true
	}
	if m.Covers(e.InstanceLocation) {
		return false
	}
	branches := len(e.Causes)
	e.Causes = slices.DeleteFunc(e.Causes, func(cause *jsonschema.ValidationError) bool { return !pruneMaskedErrors(m, cause, maskedIf) })
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return len(e.Causes) == branches && (branches > 0 || !m.Touches(e.InstanceLocation))
	case *kind.Not, *kind.Const, *kind.Enum, *kind.UniqueItems, *kind.Contains, *kind.MinContains, *kind.MaxContains:
		return !m.Touches(e.InstanceLocation)
	}
	_, keywords, _ := strings.Cut(e.SchemaURL, "#")
	if steps := strings.Split(keywords, "/"); maskedIf && (slices.Contains(steps, "then") || slices.Contains(steps, "else")) {
		return false
	}
	return branches == 0 || len(e.Causes) > 0
}

// ifReadsMasked reports whether an `if` in the schema could read a masked value.
func ifReadsMasked(m jsonvalue.Places, schema *source.Node) bool {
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
	return slices.ContainsFunc(schema.Items, func(item *source.Node) bool { return ifReadsMasked(m, item) }) || slices.ContainsFunc(schema.Fields, func(field source.Field) bool { return ifReadsMasked(m, field.Value) })
}
