// Package check is the CI gate: it runs the steps that the settings list, and
// gives one verdict.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/lint"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Input is what every step is given.
type Input struct {
	Workspace *workspace.Workspace
	Problems  source.Diagnostics // found while loading it

	Base     *workspace.Workspace // what diff compares with; nil leaves diff out
	BaseName string

	Live *lint.Live // what the upstreams list now; nil if they were not asked

	Strict            bool
	AllowInconclusive bool
	Prove             bool // diff proves which way changed policies go
}

// Step is one part of the gate.
type Step struct {
	Name string
	// Run returns the step's own report, and whether it passes. A NoInput error
	// skips the step, and a source.Diagnostics fails it. Any other ends the run.
	Run func(context.Context, *Input) (report any, ok bool, err error)
	// Inspect, if set, is called instead when the workspace did not load. It finds
	// the faults in the step's own files that do not depend on the workspace.
	Inspect func(context.Context, *Input) source.Diagnostics
}

// NoInput is the error of a step that has nothing to check. It says what is missing.
type NoInput string

func (missing NoInput) Error() string { return string(missing) }

// Status is how a step ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "no_input"
	NotRun  Status = "not_run"
)

// Outcome is one step's part of the result.
type Outcome struct {
	Name     string             `json:"name"`
	Status   Status             `json:"status"`
	Message  string             `json:"message,omitempty"`  // why there is no report
	Problems source.Diagnostics `json:"findings,omitempty"` // in the step's own files
	Report   any                `json:"-"`
}

// Result has an outcome for each step, in order.
type Result struct{ Steps []Outcome }

// OK reports whether the gate passes. Run never gives a result in which nothing was checked.
func (r *Result) OK() bool {
	return !slices.ContainsFunc(r.Steps, func(o Outcome) bool { return o.Status == Failed || o.Status == NotRun })
}

// Run runs those of the steps that the settings list. The error is a NoInput if
// none of them had anything to check.
func Run(ctx context.Context, in *Input, steps []Step) (*Result, error) {
	result := &Result{}
	var missing []error
	checked := false
	for _, name := range in.plan() {
		at := slices.IndexFunc(steps, func(step Step) bool { return step.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("check.steps lists %s, which this dogwood cannot run", name)
		}
		outcome, err := in.run(ctx, steps[at])
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		result.add(outcome)
		if outcome.Status == Skipped {
			missing = append(missing, fmt.Errorf("  %s: %w", name, NoInput(outcome.Message)))
		}
		// A diff that passes may be empty, so it does not count as having checked anything.
		checked = checked || outcome.Status == Passed && name != Diff.Name
	}
	if err := in.addStaleCassettes(ctx, result); err != nil {
		return nil, fmt.Errorf("%s: %w", Regress.Name, err)
	}
	if result.OK() && !checked {
		return nil, fmt.Errorf("there is nothing to check in %s; run dogwood init, or name the workspace with -C\n%w", in.Workspace.Dir, errors.Join(missing...))
	}
	return result, nil
}

// plan names the steps to run. Lint is added, even if the settings leave it out, in two cases: when a gateway could
// not serve the whole workspace, since lint says why, and when there are live upstreams to compare with.
func (in *Input) plan() []string {
	var names []string
	if in.Problems.HasErrors() || len(in.Workspace.Edited()) > 0 || in.Live != nil {
		names = append(names, Lint.Name)
	}
	for _, name := range in.Workspace.Settings.CheckSteps {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if in.Base != nil {
		names = append(names, Diff.Name)
	}
	return names
}

func (in *Input) run(ctx context.Context, step Step) (Outcome, error) {
	if in.Problems.HasErrors() && step.Name != Lint.Name {
		outcome := Outcome{Name: step.Name, Status: NotRun, Message: "the workspace does not load"}
		if step.Inspect != nil {
			outcome.Problems = step.Inspect(ctx, in)
		}
		return outcome, nil
	}
	report, ok, err := step.Run(ctx, in)
	if missing, is := errors.AsType[NoInput](err); is {
		return Outcome{Name: step.Name, Status: Skipped, Message: string(missing)}, nil
	}
	if problems, is := errors.AsType[source.Diagnostics](err); is {
		return Outcome{Name: step.Name, Status: Failed, Message: "its files have errors", Problems: problems}, nil
	}
	if ok {
		return Outcome{Name: step.Name, Status: Passed, Report: report}, err
	}
	return Outcome{Name: step.Name, Status: Failed, Report: report}, err
}

// add appends an outcome. If an earlier step reported the same broken files, they are not shown again.
func (r *Result) add(outcome Outcome) {
	for _, earlier := range r.Steps {
		if len(outcome.Problems) > 0 && slices.Equal(earlier.Problems, outcome.Problems) {
			outcome.Status, outcome.Problems, outcome.Message = NotRun, nil, "it reads the same broken files as "+earlier.Name
		}
	}
	r.Steps = append(r.Steps, outcome)
}
