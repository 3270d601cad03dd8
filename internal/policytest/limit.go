package policytest

import (
	"fmt"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// maxMutated is the most conditions in a policy or expression that is mutated. Each
// gives several mutants, and each mutant is a whole copy to compile.
const maxMutated = 500

// CheckMutable refuses the policies and expressions that are too long to mutate.
func CheckMutable(ws *workspace.Workspace) error {
	var problems source.Diagnostics
	check := func(at source.Position, id string, conditions int) {
		if conditions > maxMutated {
			problems = append(problems, at.Error("policy-limit",
				fmt.Sprintf("%s has %d conditions, which is past the limit of %d for mutation", id, conditions, maxMutated),
				"split it, or put the values in one set or list"))
		}
	}
	for _, p := range ws.Policies.Policies {
		check(p.Pos, p.ID, len(analysis.Conditions(p)))
	}
	for _, t := range (&runner{ws: ws}).terms() {
		for _, e := range t.values {
			if e != nil {
				check(e.Pos, t.id, 1+strings.Count(e.Source, "&&")+strings.Count(e.Source, "||"))
			}
		}
	}
	return problems.Err()
}
