package check

import (
	"context"
	"errors"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/diff"
	"github.com/dogwood-cli/dogwood/internal/regress"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Regress reports a *regress.Result. It replays cassettes, so it needs no network or key.
var Regress = Step{Name: "regress", Run: func(ctx context.Context, in *Input) (any, bool, error) {
	questions, problems := regress.Load(in.Workspace)
	if err := problems.Err(); err != nil {
		return nil, false, err
	}
	if len(questions) == 0 {
		return nil, false, NoInput("no questions in questions/")
	}
	result, err := regress.Run(ctx, in.Workspace, questions, regress.Options{Mode: regress.Offline})
	return result, err == nil && result.OK(), err
}}

// addStaleCassettes fails a pull request that changes what the model reads without recording the cassettes again. It
// does so even if the settings do not list the regress step.
func (in *Input) addStaleCassettes(ctx context.Context, result *Result) error {
	seen := slices.ContainsFunc(result.Steps, func(o Outcome) bool {
		changes, ran := o.Report.(*diff.Result)
		return ran && changes.ChangesWhatTheModelReads()
	})
	if !seen || slices.Contains(in.plan(), Regress.Name) {
		return nil
	}
	stale, err := regress.StaleCassettes(ctx, in.Workspace)
	if broken, is := errors.AsType[source.Diagnostics](err); is {
		stale, err = broken, nil
	}
	if len(stale) > 0 {
		result.add(Outcome{Name: Regress.Name, Status: Failed, Message: "the cassettes no longer vouch for these tools", Problems: stale})
	}
	return err
}
