package lint

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var toolNotPermitted = Rule{
	ID:       "tool-not-permitted",
	Severity: source.Warning,
	Summary:  "no policy permits a tool, so every call is denied",
	Check:    checkPermitted,
}

var permitSpansVersions = Rule{
	ID:       "permit-spans-versions",
	Severity: source.Warning,
	Summary:  "a permit for a tool covers several of its major versions without saying so",
	Check:    checkPermitVersions,
}

var permitTrustsTag = Rule{
	ID:       "permit-trusts-tag",
	Severity: source.Warning,
	Summary:  "a permit rests on a tag, which the caller can set to anything",
	Check:    checkPermitTags,
}

func checkPermitted(p *pass) {
	if p.brokenPolicies || p.brokenSettings {
		return
	}
	var denied []*tool
	for t := range p.tools() {
		// An old version that nobody is served needs no permit, nor does a new one that waits for its rollout.
		inUse := t.served || t.latest && !slices.ContainsFunc(p.AgentIDs(), func(agent string) bool { return p.Served(agent, t.Name) != nil })
		if inUse && !t.permitted() && !analysis.Banned(t.Policy) {
			denied = append(denied, t)
		}
	}
	for _, t := range denied {
		fix := fmt.Sprintf(`add to a file in policies/: permit (principal, action, resource == Tool::%q);`, t.Name)
		switch {
		case len(p.Policies.Policies) == 0 && len(denied) > 1:
			p.report(t.Pos(), fmt.Sprintf("there are no policies, so every call of %s and the other tools is denied", t.Name), fix)
			return
		case !t.served:
			p.report(t.Pos(), "no agent has "+t.Name+", so every call is denied", "add it to an agent's tools in dogwood.yaml, or remove the contract")
		default:
			p.report(t.Pos(), "no policy permits "+t.ID()+", so every call is denied", fix)
		}
	}
}

func (t *tool) permitted() bool {
	for range analysis.Permits(t.Policy) {
		return true
	}
	return false
}

func checkPermitVersions(p *pass) {
	type grant struct {
		permit *policy.Policy
		tool   string
	}
	majors := map[grant][]string{}
	for t := range p.tools() {
		if len(p.Versions(t.Name)) == 1 {
			continue
		}
		major := strconv.FormatInt(t.Version.Major, 10)
		for _, permit := range analysis.Permits(t.Policy) {
			if g := (grant{permit, t.Name}); !permit.Reach.Version && analysis.IsFor(permit, t.Name) && !slices.Contains(majors[g], major) {
				majors[g] = append(majors[g], major)
			}
		}
	}
	for g, covered := range majors {
		if len(covered) > 1 {
			p.report(g.permit.Pos, fmt.Sprintf("%s permits major versions %s of %s, whose arguments may mean different things", g.permit.ID, series(covered), g.tool),
				fmt.Sprintf("say which it was written for: when { resource.version.major <= %s }", covered[len(covered)-1]))
		}
	}
}

func checkPermitTags(p *pass) {
	for _, permit := range p.Policies.Policies {
		if at, found := analysis.ReadsTag(permit); found && !permit.Forbid {
			p.report(at, permit.ID+" grants on the strength of a tag, which the caller can set to anything",
				"test principal.user.roles, which come from the token, or principal.vars, which come from the settings")
		}
	}
}
