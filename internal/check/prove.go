package check

import (
	"context"
	"errors"

	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/prove"
)

// Prove reports a *prove.Result.
var Prove = Step{Name: "prove", Run: func(ctx context.Context, in *Input) (any, bool, error) {
	suite, problems := policytest.Load(in.Workspace, nil)
	if err := problems.Err(); err != nil {
		return nil, false, err
	}
	result, err := prove.Run(ctx, in.Workspace, suite.Proofs, prove.Options{})
	if errors.Is(err, prove.ErrNoInput) {
		err = NoInput("no proofs in tests/")
	}
	return result, err == nil && result.OK(), err
}}
