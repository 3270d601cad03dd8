package check

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/diff"
	"github.com/dogwood-cli/dogwood/internal/lint"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Lint reports a *lint.Result.
var Lint = Step{Name: "lint", Run: func(_ context.Context, in *Input) (any, bool, error) {
	if in.Workspace.Empty() && len(in.Problems) == 0 {
		return nil, false, NoInput("no contracts or policies")
	}
	result := lint.Run(in.Workspace, in.Problems, lint.Options{Strict: in.Strict, Live: in.Live})
	return result, result.OK(in.Strict), nil
}}

// Test reports a *policytest.Result.
var Test = Step{Name: "test", Inspect: inspectTests, Run: func(ctx context.Context, in *Input) (any, bool, error) {
	suite, problems := policytest.Load(in.Workspace, nil)
	if err := problems.Err(); err != nil {
		return nil, false, err
	}
	if len(suite.Tests) == 0 {
		return nil, false, NoInput("no tests in tests/")
	}
	result := policytest.Run(ctx, in.Workspace, suite, policytest.Options{})
	return result, result.OK(), nil
}}

// inspectTests leaves out errors about unknown names, since those may be defined in the files that did not load.
func inspectTests(_ context.Context, in *Input) source.Diagnostics {
	_, problems := policytest.Load(in.Workspace, nil)
	return slices.DeleteFunc(problems, func(d source.Diagnostic) bool {
		return strings.HasPrefix(d.Rule, "unknown-") && d.Rule != "unknown-key" || d.Rule == "invalid-given"
	})
}

// Replay reports a *replay.Result.
var Replay = Step{Name: "replay", Inspect: inspectTraces, Run: func(ctx context.Context, in *Input) (any, bool, error) {
	result, err := replay.Files(ctx, in.Workspace, nil, replay.Options{AllowInconclusive: in.AllowInconclusive})
	if errors.Is(err, replay.ErrNoInput) {
		err = NoInput("no recorded calls in traces/")
	}
	return result, err == nil && result.OK(), err
}}

func inspectTraces(ctx context.Context, in *Input) source.Diagnostics {
	names, problems := workspace.List(in.Workspace.Files, "traces", replay.Extensions...)
	for _, name := range names {
		err := replay.Each(ctx, in.Workspace, []string{filepath.Join(in.Workspace.Dir, name)}, func(*trace.Record) error { return nil })
		broken, _ := errors.AsType[source.Diagnostics](err) // Any other error shows once the step can run.
		problems = append(problems, broken...)
	}
	return problems
}

// Diff reports a *diff.Result.
var Diff = Step{Name: "diff", Run: func(ctx context.Context, in *Input) (any, bool, error) {
	result, err := diff.Run(ctx, in.Base, in.Workspace, diff.Options{BaseName: in.BaseName, Prove: in.Prove})
	return result, err == nil && result.OK(), err
}}
