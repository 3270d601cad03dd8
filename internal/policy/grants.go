package policy

import (
	"iter"
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Permits yields each permit that can match a call of the tool, in no order, with
// the agent that it is for. An empty agent stands for those that it does not name.
func (p *Program) Permits() iter.Seq2[string, *Policy] {
	return func(yield func(string, *Policy) bool) {
		for agent, r := range p.rules() {
			if agent == otherAgent {
				agent = ""
			}
			if !r.policy.Forbid && r.body.truth != never && !yield(agent, r.policy) {
				return
			}
		}
	}
}

// Banned reports whether a forbid that names the tool denies all of some agent's calls.
func (p *Program) Banned() bool {
	for _, r := range p.rules() {
		if r.policy.Forbid && !r.policy.Confirm && r.body.truth == always && r.policy.reach.targets != nil {
			return true
		}
	}
	return false
}

func (p *Program) rules() iter.Seq2[string, *rule] {
	return func(yield func(string, *rule) bool) {
		for _, b := range p.batches {
			for agent, rules := range b.rules {
				for _, r := range rules {
					if !yield(agent, r) {
						return
					}
				}
			}
		}
	}
}

// IsFor reports whether the policy is only for tools and groups that it lists, and
// lists this tool by name.
func (p *Policy) IsFor(tool string) bool {
	return slices.Contains(p.reach.targets, types.NewEntityUID(toolEntity, types.String(tool)))
}

// ReadsVersion reports whether the policy looks at the tool's version.
func (p *Policy) ReadsVersion() bool { return p.reach.version }

// ReadsTag returns the first place where the policy looks at a caller's tag.
func (p *Policy) ReadsTag() (at source.Position, found bool) {
	p.body.walk(func(e *expr) {
		if !found && (e.op == opHasTag || e.op == opGetTag) {
			at, found = p.Pos.File.At(e.mark.start), true
		}
	})
	return at, found
}

// ReadsArgument reports whether a policy that can apply to the tool mentions context.NAME.
func (p *Program) ReadsArgument(name string) bool {
	for _, r := range p.rules() {
		if slices.Contains(r.policy.reach.attributes, name) {
			return true
		}
	}
	return false
}
