package diff

import (
	"context"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/prove"
)

// prove settles which way each changed policy goes. A direction in which no call
// can move is dropped, and one in which some call does gets it as an example.
// Ids stay as they are, so an acceptance made without proofs holds with them.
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
	// The proofs set each version against itself, not against the one that an agent had.
	for tool := range c.succeeded {
		for _, byTool := range directions {
			if !byTool[tool].Possible() {
				byTool[tool] = prove.Direction{Unknown: "an agent is also served another version of " + tool}
			}
		}
	}
	for _, tool := range without(c.head.Names(), c.base.Names()) {
		directions[Widening][tool] = prove.Direction{Unknown: tool + " is new, so there is nothing to set it against"}
	}
	stands := map[string]bool{}
	for _, change := range c.changes {
		if change.provable() {
			change.settle(directions[change.Severity])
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

// settle takes the best that is known of the tools that the change reaches.
func (c *Change) settle(byTool map[string]prove.Direction) {
	for _, tool := range append([]string{c.Tool}, c.Tools...) {
		if found := byTool[tool]; c.Proof.Example == nil && found.Possible() {
			c.Proof = found
		}
	}
}
