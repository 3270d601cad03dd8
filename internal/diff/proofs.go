package diff

import (
	"context"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/diff/schemadiff"
	"github.com/dogwood-cli/dogwood/internal/prove"
)

// prove uses z3 to find which way each edited policy or var changes decisions. A direction in which no call can change
// is dropped, and a direction in which some call does change gets that call as an example. Ids stay the same, so an
// acceptance made without --prove also holds with it.
func (c *comparison) prove(ctx context.Context) error {
	if !slices.ContainsFunc(c.changes, (*Change).provable) {
		return nil
	}
	proved, err := prove.Compare(ctx, c.base, c.head)
	if err != nil {
		return err
	}
	directions := map[Severity]map[string]prove.Direction{Breaking: {}, Widening: {}}
	for _, tool := range proved.Tools {
		directions[Breaking][tool.Tool], directions[Widening][tool.Tool] = tool.Narrows, tool.Widens
	}
	// The proofs compare each version with itself, not with the version that an agent was served before.
	for tool := range c.succeeded {
		for _, byTool := range directions {
			if !byTool[tool].Possible() {
				byTool[tool] = prove.Direction{Unknown: "an agent is also served another version of " + tool}
			}
		}
	}
	for _, tool := range schemadiff.Without(c.head.Names(), c.base.Names()) {
		directions[Widening][tool] = prove.Direction{Unknown: tool + " is new, so there is nothing to set it against"}
	}
	stands := map[string]bool{}
	for _, change := range c.changes {
		if change.provable() {
			change.attachProof(directions[change.Severity])
			stands[change.policy] = stands[change.policy] || change.Proof.Possible()
		}
	}
	c.changes = slices.DeleteFunc(c.changes, func(change *Change) bool {
		if !change.provable() || change.Proof.Possible() {
			return false
		} else if stands[change.policy] {
			return true
		}
		change.Rule, change.Severity, change.Message = provedSame.ID, provedSame.Severity, change.what+", and is proved to move no call"
		change.identify(change.ID)
		stands[change.policy] = true
		return false
	})
	return nil
}

func (c *Change) provable() bool { return c.policy != "" && c.Severity.gates() }

// attachProof sets Proof from the results for the tools that the change reaches. It
// prefers one that has an example.
func (c *Change) attachProof(byTool map[string]prove.Direction) {
	for _, tool := range append([]string{c.Tool}, c.Tools...) {
		if found := byTool[tool]; c.Proof.Example == nil && found.Possible() {
			c.Proof = found
		}
	}
}
