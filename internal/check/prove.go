package check

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/packs"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/prove"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Prove reports a *prove.Result.
var Prove = Step{Name: "prove", Run: func(ctx context.Context, in *Input) (any, bool, error) {
	suite, problems := policytest.Load(in.Workspace, nil)
	if err := problems.Err(); err != nil {
		return nil, false, err
	}
	proofs, missing := suite.Proofs, "no proofs in tests/"
	// A built-in pack was proved before it shipped, so its users need no solver for it.
	if !prove.HasSolver() && len(proofs) > 0 {
		proofs = slices.DeleteFunc(proofs, func(proof *source.Node) bool { return strings.HasPrefix(proof.Pos.File.Name, packs.Prefix) })
		missing += "; install z3 to run those of the built-in pack"
	}
	result, err := prove.Run(ctx, in.Workspace, proofs, prove.Options{})
	if errors.Is(err, prove.ErrNoInput) {
		err = NoInput(missing)
	}
	return result, err == nil && result.OK(), err
}}
