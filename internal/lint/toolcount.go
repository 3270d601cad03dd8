package lint

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/export"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var tooManyTools = Rule{
	ID:       "too-many-tools",
	Severity: source.Warning,
	Summary:  "an agent is shown more than 15 tools",
	Check:    checkToolCounts,
}

const manyTools, farTooManyTools = 15, 20

func checkToolCounts(p *pass) {
	if len(p.names) <= manyTools {
		return
	}
	everyones, own := p.audiences()
	costs := tokenCosts{}
	check := func(who, agent string, at *source.Position, fix string) {
		var shown []*contract.Contract
		for _, t := range slices.Concat(everyones, own[agent]) {
			if served := p.Resolve(agent, t.Name, ""); served != nil {
				shown = append(shown, served.Contract)
			}
		}
		if len(shown) <= manyTools {
			return
		}
		verdict := fmt.Sprintf("over %d, models start to pick the wrong one", manyTools)
		if len(shown) > farTooManyTools {
			verdict = fmt.Sprintf("far too many: over %d, models often pick the wrong one", farTooManyTools)
		}
		if at == nil {
			at = &shown[manyTools].Own.Get("name").Pos
		}
		p.report(*at, fmt.Sprintf("%s is shown %d tools, which cost about %d tokens in every request; %s", who, len(shown), costs.of(shown), verdict), fix)
	}
	const listAgents = "list agents in dogwood.yaml, each with only the tools that it needs"
	switch {
	case p.Settings.Agents != nil:
		for _, agent := range p.Settings.Agents {
			check("the agent "+agent.ID, agent.ID, &agent.Pos, "give it only the tools that it needs, or split it into several agents")
		}
	case len(own) == 0 || len(everyones) > manyTools:
		check("every agent", "", nil, listAgents)
	default:
		for _, agent := range jsonvalue.Keys(own) {
			check("the agent "+agent, agent, nil, listAgents)
		}
	}
}

// audiences groups the tools by the agents that are permitted to call them, because the gateway lists only those to
// an agent. A tool that nothing permits yet is assumed to be meant for every agent.
func (p *pass) audiences() (everyones []*tool, own map[string][]*tool) {
	own = map[string][]*tool{}
	for t := range p.tools() {
		if !t.latest {
			continue
		}
		var agents []string
		for agent := range analysis.Permits(t.Policy) {
			if agents = append(agents, agent); agent == "" {
				break
			}
		}
		if agents == nil && !analysis.Banned(t.Policy) || slices.Contains(agents, "") {
			everyones = append(everyones, t)
			continue
		}
		for _, agent := range agents {
			if has := own[agent]; len(has) == 0 || has[len(has)-1] != t {
				own[agent] = append(has, t)
			}
		}
	}
	return everyones, own
}

// tokenCosts remembers the size of each definition, since agents share tools.
type tokenCosts map[*contract.Contract]int

// of counts the tokens of tools as OpenAI takes them. A long list is sampled at even steps.
func (c tokenCosts) of(tools []*contract.Contract) int {
	const sample = 200
	counted, total := min(len(tools), sample), 0
	for i := range counted {
		t := tools[i*len(tools)/counted]
		if c[t] == 0 {
			definition, _ := export.Tools("openai", []*contract.Contract{t}) // Only an unknown format fails.
			c[t] = output.CountTokens(string(definition))
		}
		total += c[t]
	}
	return total * len(tools) / counted
}
