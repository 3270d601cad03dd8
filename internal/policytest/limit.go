package policytest

import (
	"fmt"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// maxMutated is the most conditions in a policy or rule that is mutated. Each
// gives several mutants, and each mutant is a whole copy to compile.
const maxMutated = 500

// CheckMutable refuses the policies and rules that are too long to mutate.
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
	for _, rule := range (&runner{ws: ws}).rules() {
		check(rule.Check.Pos, rule.ID, 1+strings.Count(rule.Check.Source, "&&")+strings.Count(rule.Check.Source, "||"))
	}
	return problems.Err()
}
