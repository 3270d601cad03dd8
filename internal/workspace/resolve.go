package workspace

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// agentTools is an agent with its tools indexed.
type agentTools struct {
	*settings.Agent
	named    map[string]contract.Pin
	patterns []settings.ToolChoice
}

func (w *Workspace) indexSettings(r *source.Reader) {
	w.agents, w.rollouts = map[string]*agentTools{}, map[string]*settings.Rollout{}
	for _, agent := range w.Settings.Agents {
		indexed := &agentTools{Agent: agent, named: map[string]contract.Pin{}}
		for _, choice := range agent.Tools {
			if contract.IsPattern(choice.Pattern) {
				indexed.patterns = append(indexed.patterns, choice)
				continue
			}
			if earlier, twice := indexed.named[choice.Pattern]; twice && earlier != choice.Pin {
				r.Fail(choice.Pos, "duplicate-key", fmt.Sprintf("%s has two versions of %s", agent.ID, choice.Pattern), "keep one of them")
			}
			indexed.named[choice.Pattern] = choice.Pin
		}
		w.agents[agent.ID] = indexed
	}
	for _, rollout := range w.Settings.Rollouts {
		w.rollouts[rollout.Tool] = rollout
	}
}

// checkSettings refuses agents and rollouts that name a tool or version that is not there.
func (w *Workspace) checkSettings(r *source.Reader) {
	check := func(at source.Position, name string, pin contract.Pin) {
		versions := w.versions[name]
		switch {
		case slices.Contains(w.Withheld, name):
		case versions == nil:
			r.Fail(at, "unknown-tool", "there is no tool "+name, source.Suggest(name, w.Names()))
		case Highest(versions, pin) == nil:
			var known []string
			for _, tool := range versions {
				known = append(known, tool.Version.String())
			}
			r.Fail(at, "unknown-pin", fmt.Sprintf("%s has no version %s", name, pin), source.Suggest("", known))
		}
	}
	for _, agent := range w.Settings.Agents {
		for _, choice := range agent.Tools {
			if !contract.IsPattern(choice.Pattern) {
				check(choice.Pos, choice.Pattern, choice.Pin)
			}
		}
	}
	if name := w.Settings.DefaultContract; name != "" {
		check(w.Settings.Node.Get("default_contract").Pos, name, contract.Pin{})
	}
	for _, rollout := range w.Settings.Rollouts {
		check(rollout.Node.Get("tool").Pos, rollout.Tool, contract.Pin{})
		for key, pin := range map[string]contract.Pin{"stable": rollout.Stable, "canary": rollout.Canary} {
			if pin.Parts > 0 && w.versions[rollout.Tool] != nil {
				check(rollout.Node.Get(key).Pos, rollout.Tool, pin)
			}
		}
	}
}

// AnyAgent stands for every id, where the settings list no agents.
const AnyAgent = "\x00"

// AgentIDs returns the agents that may call, in order.
func (w *Workspace) AgentIDs() []string {
	if w.Settings.Agents == nil {
		return []string{AnyAgent}
	}
	return jsonvalue.Keys(w.agents)
}

// KnowsAgent reports whether an agent may call at all.
func (w *Workspace) KnowsAgent(id string) bool {
	return w.Settings.Agents == nil || w.agents[id] != nil
}

// Budget returns an agent's budget.
func (w *Workspace) Budget(agent string) settings.Budget {
	if known := w.agents[agent]; known != nil {
		return known.Budget
	}
	return settings.Budget{}
}

// Shadowed reports whether a tool's calls are recorded and not run.
func (w *Workspace) Shadowed(name string) bool {
	rollout := w.rollouts[name]
	return rollout != nil && rollout.Shadow
}

// pin reports whether an agent has a tool, and at which versions.
func (w *Workspace) pin(agent, name string) (contract.Pin, bool) {
	known := w.agents[agent]
	if known == nil || known.Tools == nil {
		return contract.Pin{}, w.KnowsAgent(agent)
	}
	if pin, has := known.named[name]; has {
		return pin, true
	}
	var pin contract.Pin
	has := false
	for _, choice := range known.patterns {
		if pin.Parts == 0 && contract.MatchName(choice.Pattern, name) {
			pin, has = choice.Pin, true
		}
	}
	return pin, has
}

// ContractFor returns the name of the contract that judges a tool's calls: the tool's own, or else the default
// contract. The default is never used for a tool whose own contract is broken.
func (w *Workspace) ContractFor(tool string) string {
	if w.Settings.DefaultContract == "" || tool == "" || w.Barred[tool].Tool != nil || w.isQualified(tool) {
		return tool
	}
	if _, hasOwn := slices.BinarySearch(w.loaded, tool); hasOwn {
		return tool
	}
	return w.Settings.DefaultContract
}

// Resolve returns the version of a tool that an agent is served in a session,
// or nil. The agent's pin outranks a rollout, which outranks the highest version.
func (w *Workspace) Resolve(agent, name, session string) *Tool {
	name = w.ContractFor(name)
	pin, has := w.pin(agent, name)
	if !has {
		return nil
	}
	if barred, ok := w.Barred[name]; ok {
		return barred.Tool
	}
	if rollout := w.rollouts[name]; rollout != nil && pin.Parts == 0 {
		pin = rollout.Stable
		if rollout.Canary.Parts > 0 && percentile(name, session) < rollout.Percent {
			pin = rollout.Canary
		}
	}
	return Highest(w.versions[name], pin)
}

// Served returns every version of a tool that an agent is served in some session.
func (w *Workspace) Served(agent, name string) []*Tool {
	name = w.ContractFor(name)
	pin, has := w.pin(agent, name)
	if !has {
		return nil
	}
	pins := []contract.Pin{pin}
	if rollout := w.rollouts[name]; rollout != nil && pin.Parts == 0 {
		pins = nil
		if rollout.Percent < 100 {
			pins = append(pins, rollout.Stable)
		}
		if rollout.Percent > 0 {
			pins = append(pins, rollout.Canary)
		}
	}
	var served []*Tool
	for _, pin := range pins {
		if tool := Highest(w.versions[name], pin); tool != nil && !slices.Contains(served, tool) {
			served = append(served, tool)
		}
	}
	return served
}

// Highest returns the highest of the versions that a pin stands for, or nil.
func Highest(versions []*Tool, pin contract.Pin) *Tool {
	for _, tool := range slices.Backward(versions) {
		if pin.Matches(tool.Version) {
			return tool
		}
	}
	return nil
}

// percentile places a session in [0, 100), the same on every gateway and in replay.
func percentile(tool, session string) float64 {
	sum := sha256.Sum256([]byte(tool + "\x00" + session))
	return float64(binary.BigEndian.Uint64(sum[:])%10_000) / 100
}
