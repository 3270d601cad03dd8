package policytest

import (
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// The fixture uses every key of a test file.
func TestFrozenTestsStillPass(t *testing.T) {
	ws, problems := workspace.Load("testdata/frozen/v1", nil)
	suite, more := Load(ws, nil)
	if len(problems)+len(more) > 0 {
		t.Fatal(problems, more)
	}
	if result := Run(t.Context(), ws, suite, Options{}); result.Summary != (Summary{Passed: 3}) || len(suite.Proofs) != 2 {
		t.Errorf("got %+v, and %d proofs", result.Tests, len(suite.Proofs))
	}
}
