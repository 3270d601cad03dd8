package settings

import (
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Agent is a caller that the workspace knows.
type Agent struct {
	ID     string
	Tools  []ToolChoice // nil: every tool
	Budget Budget
	Pos    source.Position
}

// ToolChoice is one entry of an agent's tools: a name or a pattern, and perhaps a pin.
type ToolChoice struct {
	Pattern string
	Pin     contract.Pin
	Pos     source.Position
}

// Budget bounds what an agent may spend. A zero limit is off.
type Budget struct {
	MaxCalls      int64
	MaxDuration   time.Duration
	MaxTokens     int64
	MaxRepeats    int64
	MonthlyTokens int64
}

// Rollout splits a tool's sessions between two versions, or shadows the tool.
type Rollout struct {
	Tool           string
	Stable, Canary contract.Pin
	Percent        float64
	Shadow         bool
	Node           *source.Node
}

// AgentsPinning returns the agents that a rollout of the tool does not apply to.
func (s *Settings) AgentsPinning(tool string) (ids []string) {
	for _, agent := range s.Agents {
		pinned := false
		for _, choice := range agent.Tools {
			if choice.Pattern == tool { // A name outranks any pattern.
				pinned = choice.Pin.Parts > 0
				break
			}
			pinned = pinned || choice.Pin.Parts > 0 && contract.MatchName(choice.Pattern, tool)
		}
		if pinned {
			ids = append(ids, agent.ID)
		}
	}
	return ids
}

func readAgents(r *source.Reader, list *source.Node) []*Agent {
	if list == nil {
		return nil
	}
	// A list that is there but empty admits no agent, rather than every one.
	agents := []*Agent{}
	for _, n := range named(r, list, "id", "tools", "budget") {
		agent := &Agent{ID: r.String(n.Get("id")), Budget: readBudget(r, n.Get("budget")), Pos: n.Get("id").Pos}
		if n.Get("tools") != nil {
			agent.Tools = []ToolChoice{}
		}
		for _, item := range r.List(n.Get("tools")) {
			pattern, pin, err := contract.SplitPin(r.String(item))
			if err != nil {
				r.Fail(item.Pos, "invalid-value", err.Error(), "write a pin like query_order@3")
			}
			agent.Tools = append(agent.Tools, ToolChoice{Pattern: pattern, Pin: pin, Pos: item.Pos})
		}
		agents = append(agents, agent)
	}
	return agents
}

func readBudget(r *source.Reader, n *source.Node) Budget {
	r.Map(n, "max_calls", "max_duration", "max_tokens", "max_repeats", "monthly_tokens")
	count := func(key string) int64 { return int64(r.Int(n.Get(key), 0, 1)) }
	return Budget{
		MaxCalls:      count("max_calls"),
		MaxDuration:   r.Duration(n.Get("max_duration"), 0),
		MaxTokens:     count("max_tokens"),
		MaxRepeats:    count("max_repeats"),
		MonthlyTokens: count("monthly_tokens"),
	}
}

func readRollouts(r *source.Reader, list *source.Node) []*Rollout {
	var rollouts []*Rollout
	for _, n := range named(r, list, "tool", "stable", "canary", "percent", "shadow") {
		if !n.Get("canary").Absent() || !n.Get("percent").Absent() {
			r.Require(n, "stable", "canary", "percent")
		}
		rollouts = append(rollouts, &Rollout{
			Tool:    r.String(n.Get("tool")),
			Stable:  contract.ReadPin(r, n.Get("stable")),
			Canary:  contract.ReadPin(r, n.Get("canary")),
			Percent: r.Float(n.Get("percent"), 0, 0, 100),
			Shadow:  r.Bool(n.Get("shadow"), false),
			Node:    n,
		})
	}
	return rollouts
}
