package policytest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/explain"
	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Options say which tests run, and what is measured beside them.
type Options struct {
	Run *regexp.Regexp // on the name; nil: all

	Coverage, Mutate      bool
	MinCoverage, MinScore float64 // percentages
}

func (o Options) selects(name string) bool { return o.Run == nil || o.Run.MatchString(name) }

// Result is the outcome of a run.
type Result struct {
	Tests   []Verdict `json:"tests"`
	Summary Summary   `json:"summary"`

	Coverage *Coverage `json:"coverage,omitzero"`
	// Mutation is nil, although it was asked for, if a test failed.
	Mutation *Mutation `json:"mutation,omitzero"`
	Mutants  []Mutant  `json:"mutants,omitzero"`

	Options Options `json:"-"`
}

// Summary counts the tests.
type Summary struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
}

// The statuses of a test.
const (
	Pass = "pass"
	Fail = "fail"
)

// Verdict is the outcome of one test.
type Verdict struct {
	File    string `json:"file"`
	Line    int    `json:"line"` // of the step that failed, else of the test
	Name    string `json:"name"`
	Status  string `json:"status"`
	Message string `json:"message"` // why it failed; for a pass, any evaluation error that it met

	Explanation *explain.Explanation `json:"explanation,omitzero"` // of the call that failed

	DecidedBy map[string]bool `json:"-"` // the policies and rules that decided its calls
}

func (v *Verdict) conclude(failure string) {
	if v.Status = Pass; failure != "" {
		v.Status, v.Message = Fail, failure
	}
}

// OK reports whether every test passed and every minimum was met. It is true
// when there were no tests, which the caller must tell apart.
func (r *Result) OK() bool {
	return r.Summary.Failed == 0 && (r.Coverage == nil || r.Coverage.OK) && (r.Mutation == nil || r.Mutation.OK)
}

func (r *Result) count() {
	for _, verdict := range r.Tests {
		if verdict.Status == Pass {
			r.Summary.Passed++
		} else {
			r.Summary.Failed++
		}
	}
}

// Run runs the tests on all cores. The result has them in the suite's order. If
// ctx ends, those that have not run fail.
func Run(ctx context.Context, ws *workspace.Workspace, suite *Suite, options Options) *Result {
	r := &runner{ws: ws, present: time.Now()}
	r.tests = slices.DeleteFunc(slices.Clone(suite.Tests), func(test *Test) bool { return !options.selects(test.Name) })
	if options.Coverage || options.Mutate {
		r.outcomes = make([][]outcome, len(r.tests))
	}
	result := &Result{Tests: make([]Verdict, len(r.tests)), Options: options}
	parallel.Each(len(r.tests), func(i int) { result.Tests[i] = r.verdict(ctx, i) })
	result.count()
	if options.Coverage {
		result.Coverage = r.coverage(options.MinCoverage)
	}
	if options.Mutate && result.Summary.Failed == 0 && len(r.tests) > 0 {
		result.Mutation, result.Mutants = r.mutate(ctx, options.MinScore)
	}
	return result
}

type runner struct {
	ws        *workspace.Workspace
	present   time.Time
	tests     []*Test
	outcomes  [][]outcome     // for each step of each test; nil unless something is measured
	mentioned map[string]bool // the attributes in policies, as dotted paths; filled when first needed
}

func (r *runner) verdict(ctx context.Context, i int) Verdict {
	test := r.tests[i]
	verdict := Verdict{File: fileOf(test.Pos), Line: test.Pos.Line, Name: test.Name, DecidedBy: map[string]bool{}}
	numbered := func(step int, text string) string {
		if len(test.Steps) == 1 || text == "" {
			return text
		}
		return fmt.Sprintf("step %d, %s: %s", step+1, test.Steps[step].Tool, text)
	}
	var last *runtime.Answer
	step, failure := r.play(ctx, newPlayer(r.ws, r.present), test, func(step int, got outcome) {
		if last = got.first; r.outcomes != nil {
			r.outcomes[i] = append(r.outcomes[i], got)
		}
		for _, id := range got.decidedBy() {
			verdict.DecidedBy[id] = true
		}
		if verdict.Message == "" {
			verdict.Message = numbered(step, got.note())
		}
	})
	if verdict.conclude(numbered(step, failure.message)); verdict.Status == Fail {
		verdict.Line = test.Steps[step].Pos.Line
		if failure.decided {
			verdict.Explanation = explain.Of(r.ws, last)
		}
	}
	return verdict
}

// failure says why a step failed; its message is empty if none did.
type failure struct {
	message string
	decided bool // the call was made
}

// play runs a test up to the first step that fails, and returns that step's index.
func (r *runner) play(ctx context.Context, s *player, test *Test, each func(step int, got outcome)) (int, failure) {
	if ctx.Err() != nil {
		return 0, failure{message: "not run: " + ctx.Err().Error()}
	}
	for i, step := range test.Steps {
		got, err := s.play(ctx, step, step.Expect == Confirm)
		if err != nil {
			return i, failure{message: err.Error()}
		}
		each(i, got)
		if message := step.judge(got); message != "" {
			return i, failure{message: message, decided: true}
		}
	}
	return 0, failure{}
}

func fileOf(pos source.Position) string {
	if pos.File == nil {
		return ""
	}
	return pos.File.Name
}
