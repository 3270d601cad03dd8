package workspace

import (
	"slices"

	"github.com/dogwood-cli/dogwood/internal/policy"
)

// separateObserved leaves each tool with only its enforced checks, which is all that tests, proofs and diff see of
// it. A tool that also has checks in observe mode gets a copy, Tool.Observed, with all of them. It returns the tools
// and those copies.
func (w *Workspace) separateObserved() []*Tool {
	all, everyCheck := slices.Clone(w.Tools), make([]*policy.Program, len(w.Tools))
	for i, tool := range w.Tools {
		everyCheck[i] = tool.Policy
	}
	observed := func(p *policy.Policy) bool { return p.Observe }
	if slices.ContainsFunc(w.Policies.Policies, observed) {
		w.Policies = w.Policies.Without(observed)
		programs, _ := w.Policies.Compile(w.PolicyEnvironment()) // Their problems have been reported.
		for i, tool := range w.Tools {
			tool.Policy = programs[i]
		}
	}
	for i, tool := range w.Tools {
		if tool.Policy != everyCheck[i] || len(tool.ObservedRules) > 0 {
			twin := *tool.Contract
			twin.Rules = slices.Concat(tool.Rules, tool.ObservedRules)
			tool.Observed = &Tool{Contract: &twin, Cedar: tool.Cedar, Policy: everyCheck[i]}
			all = append(all, tool.Observed)
		}
	}
	return all
}
