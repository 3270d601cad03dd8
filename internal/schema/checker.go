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

// checker is one compiled copy of a schema, with what is worked out from it.
type checker struct {
	compiled *jsonschema.Schema
	effort   *effort
	plain    func() *plainSchema
	clock    *patternClock // that its patterns run on; nil if the copy is shared
}

func newChecker(compiled *jsonschema.Schema, clock *patternClock) (*checker, error) {
	work, err := effortOf(compiled)
	plain := sync.OnceValue(func() *plainSchema { return plainOf(compiled) })
	return &checker{compiled: compiled, effort: work, plain: plain, clock: clock}, err
}

// checkers lends each validation a copy of its own. The library tells a pattern
// nothing of the validation that asks, so that is the only way to time them apart.
type checkers struct {
	build    func() *checker
	idle     chan *checker
	building chan struct{} // one at a time, so that a burst of calls does not all compile
}

// newCheckers takes a way to compile the schema again, and the patterns that it has.
func newCheckers(compile func(jsonschema.RegexpEngine) (*jsonschema.Schema, error), patterns map[string]*pattern) *checkers {
	build := func() *checker {
		clock := &patternClock{spent: -time.Hour} // Compiling is on no caller's time.
		compiled, err := compile(clockedEngine(patterns, clock))
		if err != nil {
			panic("a schema that compiled at load no longer does: " + err.Error())
		}
		c, _ := newChecker(compiled, clock) // Its effort was accepted at load.
		return c
	}
	return &checkers{build: build, idle: make(chan *checker, 2*runtime.GOMAXPROCS(0)), building: make(chan struct{}, 1)}
}

func (p *checkers) take() *checker {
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

// borrow returns a checker with all its time left, for giveBack.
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

// emailFormat is the library's check, which takes an address with nothing before its @.
var emailFormat = sync.OnceValue(func() *jsonschema.Format {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	_ = compiler.AddResource(workspaceURL, map[string]any{"format": "email"}) // MustCompile would tell of a failure.
	library := compiler.MustCompile(workspaceURL).Format
	return &jsonschema.Format{Name: library.Name, Validate: func(value any) error {
		if text, ok := value.(string); ok && strings.HasPrefix(text, "@") {
			return errors.New("there is nothing before the @")
		}
		return library.Validate(value)
	}}
})
