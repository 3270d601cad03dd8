package analysis

import (
	"iter"
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Applicable returns the policies that can match a call of the tool by some agent, in file order.
func Applicable(p *policy.Program) []*policy.Policy {
	var rules []*policy.Rule
	for _, r := range p.AllRules() {
		if r.Body.Truth != policy.Never {
			rules = append(rules, r)
		}
	}
	slices.SortFunc(rules, func(a, b *policy.Rule) int { return a.Order - b.Order })
	policies := make([]*policy.Policy, len(rules))
	for i, r := range rules {
		policies[i] = r.Policy
	}
	return slices.Compact(policies)
}

// Residues returns what is left of each policy once the tool's name, version, permission, upstream and groups are
// known. The texts are only good for comparing.
func Residues(p *policy.Program) map[*policy.Policy]string {
	parts := map[*policy.Policy][]string{}
	for agent, r := range p.AllRules() {
		if r.Body.Truth != policy.Never {
			parts[r.Policy] = append(parts[r.Policy], agent+": "+r.String())
		}
	}
	residues := make(map[*policy.Policy]string, len(parts))
	for written, texts := range parts {
		slices.Sort(texts)
		residues[written] = strings.Join(texts, "\n")
	}
	return residues
}

// Permits yields each permit that can match a call of the tool, in no order, with
// the agent that it is for. An empty agent stands for those that it does not name.
func Permits(p *policy.Program) iter.Seq2[string, *policy.Policy] {
	return func(yield func(string, *policy.Policy) bool) {
		for agent, r := range p.AllRules() {
			if agent == policy.OtherAgent {
				agent = ""
			}
			if !r.Policy.Forbid && r.Body.Truth != policy.Never && !yield(agent, r.Policy) {
				return
			}
		}
	}
}

func deniesEveryCall(r *policy.Rule) bool {
	return r.Policy.Effect() == policy.Deny && r.Body.Truth == policy.Always
}

// Banned reports whether a forbid that names the tool denies all of some agent's calls.
func Banned(p *policy.Program) bool {
	for _, r := range p.AllRules() {
		if deniesEveryCall(r) && r.Policy.Reach.Targets != nil {
			return true
		}
	}
	return false
}

// AlwaysDenies reports whether every call of the tool is denied, whoever makes
// it: no permit can match, or a forbid always does.
func AlwaysDenies(p *policy.Program) bool {
	return !slices.ContainsFunc(p.Agents(), func(agent string) bool {
		return p.MayPermit(agent) && !slices.ContainsFunc(p.Rules(agent), deniesEveryCall)
	})
}

// IsFor reports whether a policy is only for tools and groups that it lists, and
// lists this tool by name.
func IsFor(p *policy.Policy, tool string) bool {
	return slices.Contains(p.Reach.Targets, types.NewEntityUID(policy.ToolEntity, types.String(tool)))
}

// ReadsTag returns the first place where a policy looks at a caller's tag.
func ReadsTag(p *policy.Policy) (at source.Position, found bool) {
	p.Body.Walk(func(e *policy.Expr) {
		if !found && (e.Op == policy.OpHasTag || e.Op == policy.OpGetTag) {
			at, found = p.Pos.File.At(e.Mark.Start), true
		}
	})
	return at, found
}

// NamedAgents returns the agents that some policy names. The set treats all others alike.
func NamedAgents(s *policy.Set) []string {
	var agents []string
	for _, p := range s.Policies {
		agents = append(agents, p.Reach.Agents...)
	}
	slices.Sort(agents)
	return slices.Compact(agents)
}
