// Package schema compiles JSON Schemas, validates values against them, and says what
// they declare.
package schema

import (
	"errors"
	"io/fs"
	"net/url"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Schema is a compiled JSON Schema.
type Schema struct {
	// Node is the schema as it was written, with any other files that it refers to
	// moved into its $defs, so that it can be shown to a model.
	Node     *source.Node
	Compiled *jsonschema.Schema
	Shape    *Shape

	files  []string // the others that it refers to
	shared *checker
	timed  *checkerPool // nil if the schema has no pattern
}

// workspaceURL is the base of every schema. No real file is read through it.
const workspaceURL = "file:///dogwood-workspace/"

// Loader compiles the schemas of one workspace. It is safe for concurrent use.
type Loader struct {
	Files fs.FS // the workspace, which $ref may reach
	// Outside lists the folders outside the workspace that $ref may reach too, such as ../rules.
	Outside []string

	referenced sync.Map // file name to func() (*source.Node, error)
}

// Read compiles a schema; nil if it is absent or broken.
func (l *Loader) Read(r *source.Reader, n *source.Node) *Schema {
	if n.Absent() {
		return nil
	}
	if !n.Is(source.Map) && !n.Is(source.Bool) {
		r.Expected(n, "a JSON Schema", "write {type: object, properties: {...}}")
		return nil
	}
	if countMaps(n) > maxMaps {
		r.Fail(n.Pos, "file-limit", "the schema is past the limit of 20,000 maps", "describe fewer fields, or share repeated parts with $ref")
		return nil
	}
	files := &schemaFiles{loader: l, loaded: map[string]*source.Node{}}
	base := workspaceURL + (&url.URL{Path: withoutDotDot(n.Pos.File.Name)}).EscapedPath()
	compile := func(files jsonschema.URLLoader, engine jsonschema.RegexpEngine) (*jsonschema.Schema, error) {
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft(jsonschema.Draft2020)
		compiler.AssertFormat()
		compiler.RegisterFormat(emailFormat())
		compiler.UseRegexpEngine(engine)
		compiler.UseLoader(files)
		if err := compiler.AddResource(base, n.Value()); err != nil {
			return nil, err
		}
		return compiler.Compile(base)
	}
	patterns := &patternSet{known: map[string]*pattern{}}
	compiled, err := compile(files, patterns.compile)
	patterns.closed = true
	var shared *checker
	if err == nil {
		shared, err = newChecker(compiled, nil)
	}
	var shape *Shape
	if err == nil {
		shape, err = shapeOf(compiled)
	}
	if err != nil {
		failSchema(r, n, files, err)
		return nil
	}
	s := &Schema{Node: bundle(n, base, files.loaded), Compiled: compiled, Shape: shape, shared: shared}
	for _, loaded := range files.loaded {
		s.files = append(s.files, loaded.Pos.File.Name)
	}
	if loaded := loadedFiles(files.loaded); len(patterns.known) > 0 || takesPatterns(s.Node) {
		s.timed = newCheckerPool(func(engine jsonschema.RegexpEngine) (*jsonschema.Schema, error) { return compile(loaded, engine) }, patterns.known)
	}
	return s
}

// ReadsFiles reports whether the schema, which may be nil, refers to other files.
func (s *Schema) ReadsFiles() bool { return len(s.Files()) > 0 }

// Files names the other files that the schema, which may be nil, refers to.
func (s *Schema) Files() []string {
	if s == nil {
		return nil
	}
	return s.files
}

// withoutDotDot replaces each ../ in a file's name, which resolving a URL would drop.
func withoutDotDot(name string) string { return strings.ReplaceAll(name, "../", "_/") }

// loadedFiles gives $ref the files as they were at load, by URL.
type loadedFiles map[string]*source.Node

func (f loadedFiles) Load(location string) (any, error) { return f[location].Value(), nil }

// schemaFiles gives $ref the workspace's files, and nothing else.
type schemaFiles struct {
	loader *Loader
	loaded map[string]*source.Node // by URL
}

var errOutside = errors.New("it is not a file inside the workspace")

func (f *schemaFiles) Load(location string) (any, error) {
	escaped, inside := strings.CutPrefix(location, workspaceURL)
	name, err := url.PathUnescape(escaped)
	if !inside || err != nil || !fs.ValidPath(name) {
		return nil, errOutside
	}
	for _, dir := range f.loader.Outside {
		if rest, ok := strings.CutPrefix(name, withoutDotDot(dir+"/")); ok {
			name = dir + "/" + rest
		}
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

// Validate returns what is wrong with a value, in a stable order. It leaves out errors that masking could have
// caused.
func (s *Schema) Validate(value any, masked jsonvalue.Places) []*ArgumentError {
	c := s.borrow()
	defer s.giveBack(c)
	return s.validateWith(c, value, masked)
}

func (s *Schema) validateWith(c *checker, value any, masked jsonvalue.Places) (problems []*ArgumentError) {
	defer refuseSlowPattern(&problems)
	if c.simple != nil && c.simple().passes(value) {
		return nil
	}
	if !c.effort.allows(c.compiled, value) {
		return []*ArgumentError{{Fix: "Send a value that is less deeply nested: this one would take too long to check."}}
	}
	return validate(c.compiled, value, func(e *jsonschema.ValidationError) bool {
		return pruneMaskedErrors(masked, e, ifReadsMasked(masked, s.Node))
	})
}

// validate returns a value's violations. If prune is not nil, it removes causes from the error, and reports whether
// any is left.
func validate(schema *jsonschema.Schema, value any, prune func(*jsonschema.ValidationError) bool) (problems []*ArgumentError) {
	defer refuseSlowPattern(&problems)
	violation, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(value))
	if !ok || (prune != nil && !prune(violation)) {
		return nil
	}
	for _, leaf := range leaves(violation) {
		for _, problem := range describe(leaf) {
			if problem.At == nil {
				problem.At = leaf.InstanceLocation
			}
			problem.Keyword = append(leaf.ErrorKind.KeywordPath(), "false")[0] // The schema false has no keyword.
			problems = append(problems, problem)
		}
	}
	return problems
}

func refuseSlowPattern(problems *[]*ArgumentError) {
	switch cause := recover().(type) {
	case nil:
	case slowPattern:
		*problems = []*ArgumentError{{Fix: "Send less text, or simpler text: matching it against its pattern took too long."}}
	default:
		panic(cause)
	}
}
