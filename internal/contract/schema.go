package contract

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Schema is a compiled JSON Schema.
type Schema struct {
	// Node is the schema as it was written, with any other files that it refers to
	// moved into its $defs, so that it can be shown to a model.
	Node     *source.Node
	Compiled *jsonschema.Schema
	Shape    *Shape
}

// workspaceURL is the base of every schema. No real file is read through it.
const workspaceURL = "file:///dogwood-workspace/"

// schema compiles a schema; nil if it is absent or broken.
func (r *reader) schema(n *source.Node) *Schema {
	if n.Absent() {
		return nil
	}
	if !n.Is(source.Map) && !n.Is(source.Bool) {
		r.Expected(n, "a JSON Schema", "write {type: object, properties: {...}}")
		return nil
	}
	files := &schemaFiles{loader: r.loader, loaded: map[string]*source.Node{}}
	base := workspaceURL + (&url.URL{Path: n.Pos.File.Name}).EscapedPath()
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.RegisterFormat(emailFormat())
	compiler.UseRegexpEngine(compilePattern)
	compiler.UseLoader(files)
	var compiled *jsonschema.Schema
	err := compiler.AddResource(base, n.Value())
	if err == nil {
		compiled, err = compiler.Compile(base)
	}
	var shape *Shape
	if err == nil {
		shape, err = shapeOf(compiled)
	}
	if err != nil {
		r.failSchema(n, files, err)
		return nil
	}
	return &Schema{Node: bundle(n, base, files.loaded), Compiled: compiled, Shape: shape}
}

// schemaFiles gives $ref the workspace's files, and nothing else.
type schemaFiles struct {
	loader *Loader
	loaded map[string]*source.Node // by URL
}

var errOutside = errors.New("it is not a file inside the workspace")

func (f *schemaFiles) Load(location string) (any, error) {
	escaped, inside := strings.CutPrefix(location, workspaceURL)
	name, err := url.PathUnescape(escaped)
	if !inside || err != nil {
		return nil, errOutside
	}
	read, _ := f.loader.referenced.LoadOrStore(name, sync.OnceValues(func() (*source.Node, error) {
		file, problems := source.ReadFile(f.loader.Files, name)
		if file == nil {
			return nil, errors.New(problems[0].Message)
		}
		documents, problems := source.Parse(file)
		if len(documents) != 1 {
			return nil, errors.Join(problems.Err(), errors.New("it does not hold exactly one document"))
		}
		return documents[0], nil
	}))
	node, err := read.(func() (*source.Node, error))()
	f.loaded[location] = node
	return node.Value(), err
}

func (r *reader) failSchema(n *source.Node, files *schemaFiles, err error) {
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
			r.failKeyword(nodeAt(n, strings.Split(fragment, "/")[1:]), leaf)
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
func (r *reader) failKeyword(schema *source.Node, leaf *jsonschema.ValidationError) {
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
		if next := n.Get(name); next != nil {
			n = next
		} else if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(n.Items) {
			n = n.Items[i]
		} else {
			break
		}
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

// Validate returns what is wrong with a value, in a stable order. Errors that
// may only come of a mask, at a path for which masked is true, are passed over;
// masked may be nil.
func (s *Schema) Validate(value any, masked Masked) []*ArgumentError {
	return validate(s.Compiled, value, masked)
}

func validate(schema *jsonschema.Schema, value any, masked Masked) (problems []*ArgumentError) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case slowPattern:
			problems = []*ArgumentError{{Fix: "Send shorter, simpler text: matching it against its pattern took too long."}}
		default:
			panic(cause)
		}
	}()
	violation, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(value))
	if !ok || !masked.remains(violation) {
		return nil
	}
	for _, leaf := range leaves(violation) {
		problems = append(problems, describe(leaf)...)
	}
	return problems
}
