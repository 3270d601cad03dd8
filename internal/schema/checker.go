package schema

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// checker is one compiled copy of a schema, with the data that is derived from it.
type checker struct {
	compiled *jsonschema.Schema
	effort   *effort
	simple   func() *simpleSchema
	clock    *patternClock // times its pattern matches; nil if the copy is shared
}

func newChecker(compiled *jsonschema.Schema, clock *patternClock) (*checker, error) {
	work, err := effortOf(compiled)
	simple := sync.OnceValue(func() *simpleSchema { return simpleSchemaOf(compiled) })
	return &checker{compiled: compiled, effort: work, simple: simple, clock: clock}, err
}

// checkerPool lends each validation its own compiled copy of a schema. The library does not tell a pattern which
// validation is calling it, so separate copies are the only way to give each validation its own time limit.
type checkerPool struct {
	build    func() *checker
	idle     chan *checker
	building chan struct{} // allows one compilation at a time, so that a burst of calls does not start many
}

// newCheckerPool takes a function that compiles the schema again, and the schema's compiled patterns.
func newCheckerPool(compile func(jsonschema.RegexpEngine) (*jsonschema.Schema, error), patterns map[string]*pattern) *checkerPool {
	build := func() *checker {
		clock := &patternClock{spent: -time.Hour} // Compiling must not run into the time limit.
		compiled, err := compile(clockedEngine(patterns, clock))
		if err != nil {
			panic("a schema that compiled at load no longer does: " + err.Error())
		}
		c, _ := newChecker(compiled, clock) // The same schema was accepted at load.
		return c
	}
	return &checkerPool{build: build, idle: make(chan *checker, 2*runtime.GOMAXPROCS(0)), building: make(chan struct{}, 1)}
}

func (p *checkerPool) take() *checker {
	select {
	case c := <-p.idle:
		return c
	default:
	}
	select {
	case c := <-p.idle:
		return c
	case p.building <- struct{}{}:
		defer func() { <-p.building }()
		return p.build()
	}
}

// borrow returns a checker whose clock is reset. The caller must pass it to giveBack.
func (s *Schema) borrow() *checker {
	switch {
	case s.timed != nil:
		c := s.timed.take()
		c.clock.spent = 0
		return c
	case s.shared != nil:
		return s.shared
	}
	return &checker{compiled: s.Compiled}
}

func (s *Schema) giveBack(c *checker) {
	if s.timed != nil {
		select {
		case s.timed.idle <- c:
		default:
		}
	}
}

// takesPatterns reports whether a schema has format: regex, which compiles the caller's text.
func takesPatterns(n *source.Node) bool {
	return slices.ContainsFunc(n.Items, takesPatterns) || slices.ContainsFunc(n.Fields, func(f source.Field) bool {
		return f.Name == "format" && f.Value.Text == "regex" || takesPatterns(f.Value)
	})
}

// emailFormat tightens the library's check, which accepts an address with nothing before its @.
var emailFormat = sync.OnceValue(func() *jsonschema.Format {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	_ = compiler.AddResource(workspaceURL, map[string]any{"format": "email"}) // If this failed, MustCompile would panic.
	library := compiler.MustCompile(workspaceURL).Format
	return &jsonschema.Format{Name: library.Name, Validate: func(value any) error {
		if text, ok := value.(string); ok && strings.HasPrefix(text, "@") {
			return errors.New("there is nothing before the @")
		}
		return library.Validate(value)
	}}
})
