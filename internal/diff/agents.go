package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// succession is one version taking the place of another, for some agent.
type succession struct{ was, is *workspace.Tool }

// agents reports who may call, with which tools, versions and budgets.
func (c *comparison) agents() {
	var successions []succession
	whom := map[succession][]string{}
	names := c.head.Names()
	for _, id := range asSet(slices.Concat(c.base.AgentIDs(), c.head.AgentIDs())) {
		s := c.setting("agents")
		if id != workspace.AnyAgent {
			s.agent = id
		}
		if at := slices.IndexFunc(c.head.Settings.Agents, func(agent *settings.Agent) bool { return agent.ID == id }); at >= 0 {
			s.at = c.head.Settings.Agents[at].Pos
		}
		if !s.membership(id) {
			continue
		}
		s.budget(id)
		for _, name := range names {
			for _, next := range s.served(id, name) {
				if whom[next] == nil {
					successions = append(successions, next)
				}
				whom[next] = append(whom[next], id)
			}
		}
	}
	for _, next := range successions {
		c.succeeded[next.is.Name] = true
		label := fmt.Sprintf("%s → %s", next.was.ID(), next.is.Version)
		if agents := whom[next]; agents[0] != workspace.AnyAgent {
			label += " for " + strings.Join(agents, ", ")
		}
		subject{comparison: c, tool: next.is.Name, kind: "version", versions: label, at: next.is.Pos()}.add(effectListed, "another version is served")
		c.contracts(next.was, next.is, label)
	}
}

// membership reports an agent that was added or removed. It returns true if the agent is on both sides.
func (s subject) membership(id string) bool {
	was, is := s.base.KnowsAgent(id), s.head.KnowsAgent(id)
	switch {
	case was && is:
		return true
	case id == workspace.AnyAgent && is:
		s.add(accessGranted, "any agent id may now call, not only the listed ones")
	case id == workspace.AnyAgent:
		s.add(accessWithdrawn, "only the listed agents may now call", s.head.AgentIDs())
	case was:
		s.add(accessWithdrawn, "the agent "+id+" was removed")
	default:
		var permitted, forbids []string
		for _, name := range s.head.Names() {
			for _, tool := range s.head.Served(id, name) {
				if tool.Policy.MayPermit(id) {
					permitted, s.tools = append(permitted, tool.ID()), append(s.tools, name)
					forbids = append(forbids, forbidsOf(s.head, tool)...)
				}
			}
		}
		if len(permitted) == 0 {
			s.add(unreachable, "the agent "+id+" was added, and is permitted nothing")
		} else {
			s.add(accessGranted, fmt.Sprintf("the agent %s was added, and is permitted %s", id, listed(permitted)), permitted, asSet(forbids), s.head.Budget(id))
		}
	}
	return false
}

// served reports a tool that an agent gained or lost, and returns the versions that replace others.
func (s subject) served(agent, name string) (successions []succession) {
	if len(s.base.Versions(name)) == 0 {
		return nil
	}
	was, is := s.base.Served(agent, name), s.head.Served(agent, name)
	s.tool = name
	switch {
	case len(was) > 0 && len(is) == 0:
		s.add(accessWithdrawn, fmt.Sprintf("the agent %s no longer has %s", agent, name))
	case len(was) == 0:
		for _, tool := range is {
			if tool.Policy.MayPermit(agent) {
				s.add(accessGranted, fmt.Sprintf("the agent %s now has %s", agent, tool.ID()), tool.ID(), forbidsOf(s.head, tool))
			} else {
				s.add(unreachable, fmt.Sprintf("the agent %s now has %s, and is not permitted to call it", agent, tool.ID()), tool.ID())
			}
		}
	}
	has := func(among []*workspace.Tool, tool *workspace.Tool) bool {
		return slices.ContainsFunc(among, func(other *workspace.Tool) bool { return other.Version == tool.Version })
	}
	for _, old := range was {
		for _, tool := range is {
			if old.Version != tool.Version && (!has(was, tool) || !has(is, old)) {
				successions = append(successions, succession{old, tool})
			}
		}
	}
	return successions
}

func (s subject) budget(agent string) {
	s.kind = "budget"
	was, is := s.base.Budget(agent), s.head.Budget(agent)
	what := "agents." + agent + ".budget."
	limit(s, what+"max_calls", was.MaxCalls, is.MaxCalls)
	limit(s, what+"max_duration", was.MaxDuration, is.MaxDuration)
	limit(s, what+"max_tokens", was.MaxTokens, is.MaxTokens)
	limit(s, what+"max_repeats", was.MaxRepeats, is.MaxRepeats)
	limit(s, what+"monthly_tokens", was.MonthlyTokens, is.MonthlyTokens)
}

// limit compares a limit for which zero means no limit.
func limit[N ~int64](s subject, what string, was, is N) {
	text := func(bound N) string { return map[bool]string{true: fmt.Sprint(bound)}[bound != 0] }
	switch {
	case was == is:
	case was == 0 || is != 0 && is < was:
		s.changed(accessWithdrawn, what, text(was), text(is))
	default:
		s.changed(accessGranted, what, text(was), text(is))
	}
}
