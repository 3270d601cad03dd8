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
	for key, fit := range map[string]func(item, defaults *source.Node) *source.Node{"tests": n.fitTest, "proofs": n.fitProof} {
		if list := document.Get(key); list.Is(source.List) {
			kept := source.NewList()
			for _, item := range list.Items {
				if fitted := fit(item, document.Get("defaults")); fitted != nil && !n.ws.Disables(item.Get("name").Scalar()) {
					kept.Items = append(kept.Items, fitted)
				}
			}
			document = replaced(document, key, kept)
		}
	}
	return document
}

// replaced returns a map, at the same place in its file, with another value for one of its keys.
func replaced(n *source.Node, key string, value *source.Node) *source.Node {
	changed := n.With(key, value)
	changed.Pos = n.Pos
	return changed
}

// fitTest returns a test, or nil if it needs something that is not here.
func (n *names) fitTest(test, defaults *source.Node) *source.Node {
	for _, step := range append([]*source.Node{test}, test.Get("steps").Elements()...) {
		tool, _, _ := contract.SplitPin(step.Get("tool").Scalar())
		agent := cmp.Or(step.Get("agent"), test.Get("agent"), defaults.Get("agent")).Scalar()
		if tool != "" && (n.ws.VersionsFor(tool) == nil || !n.ws.KnowsAgent(agent)) ||
			slices.ContainsFunc(new(source.Reader).Strings(step.Get("policy")), n.ws.Disables) {
			return nil
		}
	}
	return test
}

// fitProof returns a proof without the tools that are not here, or nil if it then claims nothing.
func (n *names) fitProof(proof, _ *source.Node) *source.Node {
	permits, _ := policy.Parse([]*source.File{{Text: proof.First("never", "always").Scalar()}}) // The proof reports the problems.
	if len(permits.Policies) > 0 && !slices.ContainsFunc(permits.Policies, n.ws.MayReach) {
		return nil
	}
	for _, claim := range proof.Entries() {
		for _, key := range []string{"calls", "then", "first"} {
			written := new(source.Reader).List(claim.Value.Get(key))
			here := slices.DeleteFunc(slices.Clone(written), func(pattern *source.Node) bool {
				return !slices.ContainsFunc(n.ws.Names(), func(name string) bool { return contract.MatchName(pattern.Text, name) })
			})
			switch {
			case len(here) > 0:
				proof = replaced(proof, claim.Name, replaced(proof.Get(claim.Name), key, source.NewList(here...)))
			case claim.Name == "order" && key == "first":
				// The claim needs a first tool that this workspace lacks. It is kept, so that the proof
				// reports that.
			case len(written) > 0:
				return nil
			}
		}
	}
	return proof
}
