package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// failSchema says where in its file a schema failed to compile.
func failSchema(r *source.Reader, n *source.Node, files *schemaFiles, err error) {
	var invalid *jsonschema.SchemaValidationError
	var unloadable *jsonschema.LoadURLError
	var violation *jsonschema.ValidationError
	var dangling *jsonschema.JSONPointerNotFoundError
	switch {
	case errors.As(err, &invalid) && errors.As(invalid.Err, &violation):
		location, fragment, _ := strings.Cut(invalid.URL, "#")
		if other := files.loaded[location]; other != nil {
			n = other
		}
		for _, leaf := range leaves(violation) {
			failKeyword(r, nodeAt(n, strings.Split(fragment, "/")[1:]), leaf)
		}
	case errors.As(err, &unloadable):
		if problems, ok := errors.AsType[source.Diagnostics](unloadable.Err); ok {
			r.Problems = append(r.Problems, problems...)
			return
		}
		name := strings.TrimPrefix(unloadable.URL, workspaceURL)
		r.Fail(findRef(n, name[strings.LastIndex(name, "/")+1:]), "schema", fmt.Sprintf("the schema refers to %s: %v", name, unloadable.Err),
			"refer to a file in the workspace, by its path from this file; $schema must name a standard draft")
	case errors.As(err, &dangling):
		_, fragment, _ := strings.Cut(dangling.URL, "#")
		r.Fail(findRef(n, fragment), "schema", "$ref points to #"+fragment+", which is not there", "correct the pointer; # is the top of the schema, not of the contract")
	default:
		r.Fail(n.Pos, "schema", strings.ReplaceAll(err.Error(), workspaceURL, ""), "correct the schema")
	}
}

// failKeyword reports one place where a schema breaks the rules for schemas.
func failKeyword(r *source.Reader, schema *source.Node, leaf *jsonschema.ValidationError) {
	at := nodeAt(schema, leaf.InstanceLocation)
	keyword := strings.Join(leaf.InstanceLocation, ".")
	message, fix := fmt.Sprintf("%s is not valid in a JSON Schema", keyword), describe(leaf)[0].Fix
	switch failed := leaf.ErrorKind.(type) {
	case *kind.Format:
		message = fmt.Sprintf("%s is not valid: %v", keyword, failed.Err)
	case *kind.Type:
		if strings.HasSuffix(keyword, "required") {
			fix = "list the required names beside properties: required: [a, b]"
		}
	}
	r.Fail(at.Pos, "schema", message, strings.TrimSuffix(strings.ToLower(fix[:1])+fix[1:], "."))
}

// nodeAt goes as far along a path as it can.
func nodeAt(n *source.Node, path []string) *source.Node {
	for _, name := range path {
		next := below(n, name)
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// findRef returns the place of a reference that holds the text, else of the schema.
func findRef(n *source.Node, text string) source.Position {
	found := n.Pos
	rewriteRefs(n, func(ref *source.Node) string {
		if found == n.Pos && strings.Contains(ref.Text, text) {
			found = ref.Pos
		}
		return ref.Text
	})
	return found
}
