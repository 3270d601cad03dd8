package lsp

import (
	"context"
	"slices"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/check"
	"github.com/dogwood-cli/dogwood/internal/lint"
	"github.com/dogwood-cli/dogwood/internal/lsp/names"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/prove"
	"github.com/dogwood-cli/dogwood/internal/regress"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// analysis is the result of one load of a project. Its slow parts, such as the test run, are computed on first use.
type analysis struct {
	project *project
	open    map[string]*document
	files   overlay
	changes int
	stale   <-chan struct{} // closed by the next change

	ws       *workspace.Workspace
	broken   bool
	problems source.Diagnostics // found by the loader and by lint
	names    *names.Index
	tests    func() testFiles
	run      func() *testRun
	fixes    sync.Map // caches the quick fix of each source.Diagnostic, as a func() *textEdit
}

type testFiles struct {
	suite    *policytest.Suite // nil unless it can be run
	problems source.Diagnostics
}

// testRun counts, by policy id, the tests and the recorded calls that each policy decided. A map is nil if the tests
// or the replay could not be run.
type testRun struct {
	tests, calls map[string]int
	failures     source.Diagnostics
}

func (a *analysis) isStale() bool {
	select {
	case <-a.stale:
		return true
	default:
		return false
	}
}

func (a *analysis) load(ctx context.Context, earlier *analysis) {
	ws, problems := workspace.Reload(earlier.ws, a.files, a.project.dir, a.project.server.Configs)
	a.ws, a.broken, a.problems = ws, problems.HasErrors(), lint.Run(ws, problems, lint.Options{}).Findings
	for name, doc := range a.open {
		if names.IsCedar(name) && !slices.ContainsFunc(ws.PolicyFiles, func(file *source.File) bool { return file.Name == name }) {
			a.problems = append(a.problems, policy.CheckSyntax(doc.File)...)
		}
	}
	a.names = names.NewIndex(ws, problems, earlier.names)
	a.tests = sync.OnceValue(func() testFiles { return a.readTests(ctx) })
	a.run = sync.OnceValue(func() *testRun { return a.runTests(ctx) })
}

func (a *analysis) readTests(ctx context.Context) testFiles {
	if a.broken {
		return testFiles{problems: check.Test.Inspect(ctx, &check.Input{Workspace: a.ws})}
	}
	suite, problems := policytest.Load(a.ws, nil)
	ofProofs := prove.Inspect(a.ws, suite.Proofs)
	if problems.HasErrors() {
		suite = nil
	}
	_, ofQuestions := regress.Load(a.ws)
	return testFiles{suite, slices.Concat(problems, ofProofs, ofQuestions)}
}

func (a *analysis) runTests(ctx context.Context) *testRun {
	run := &testRun{}
	if a.broken {
		return run
	}
	if suite := a.tests().suite; suite != nil {
		run.tests = map[string]int{}
		for i, verdict := range policytest.Run(ctx, a.ws, suite, policytest.Options{}).Tests {
			for id := range verdict.DecidedBy {
				run.tests[id]++
			}
			if verdict.Status == policytest.Fail {
				file := suite.Tests[i].Pos.File
				at := source.Position{File: file, Line: verdict.Line, Column: 1}.Error("test-failed", verdict.Message, "")
				at.Width = len(at.SourceLine)
				run.failures = append(run.failures, at)
			}
		}
	}
	var mu sync.Mutex
	calls := map[string]int{}
	_, err := replay.Files(ctx, a.ws, nil, replay.Options{Observe: func(_ *trace.Record, d *decide.Decision) {
		mu.Lock()
		defer mu.Unlock()
		for _, id := range d.Policies {
			calls[id]++
		}
	}})
	if err == nil {
		run.calls = calls
	}
	return run
}
