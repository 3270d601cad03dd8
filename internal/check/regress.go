package check

import (
	"context"

	"github.com/dogwood-cli/dogwood/internal/regress"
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
