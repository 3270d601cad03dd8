package policytest

import (
	"cmp"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// applicable returns a document of a pack's test file, less the tests and proofs
// that are turned off, or are about something that this workspace lacks.
func (n *names) applicable(document *source.Node) *source.Node {
	for key, lacks := range map[string]func(item, defaults *source.Node) bool{"tests": n.lacksForTest, "proofs": n.lacksForProof} {
		if list := document.Get(key); list.Is(source.List) {
			document = document.With(key, source.NewList(slices.DeleteFunc(slices.Clone(list.Items), func(item *source.Node) bool {
				return n.ws.Disables(item.Get("name").Scalar()) || lacks(item, document.Get("defaults"))
			})...))
		}
	}
	return document
}

func (n *names) lacksForTest(test, defaults *source.Node) bool {
	for _, step := range append([]*source.Node{test}, test.Get("steps").Elements()...) {
		tool, _, _ := contract.SplitPin(step.Get("tool").Scalar())
		agent := cmp.Or(step.Get("agent"), test.Get("agent"), defaults.Get("agent")).Scalar()
		if tool != "" && (n.ws.Versions(tool) == nil || !n.ws.KnowsAgent(agent)) ||
			slices.ContainsFunc(new(source.Reader).Strings(step.Get("policy")), n.ws.Disables) {
			return true
		}
	}
	return false
}

func (n *names) lacksForProof(proof, _ *source.Node) bool {
	permits, _ := policy.Parse([]*source.File{{Text: proof.First("never", "always").Scalar()}}) // The proof reports the problems.
	return len(permits.Policies) > 0 && !slices.ContainsFunc(permits.Policies, n.ws.MayReach)
}
