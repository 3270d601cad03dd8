// Package settings reads dogwood.yaml, with the --config files merged over it.
package settings

import (
	"fmt"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// FormatVersion is the version of the workspace's file formats.
const FormatVersion = 1

// NoDefaultContract is the value of default_contract with which a workspace turns off a pack's.
const NoDefaultContract = "none"

// Settings is dogwood.yaml, with every --config file merged over it.
type Settings struct {
	Node     *source.Node   // the merged document, for positions; nil without a file
	Overlays []*source.File // the --config files, in order

	Observe    bool // mode: observe
	CheckSteps []string
	Lint       Lint

	// These decide calls, so only files set them.
	Disable   []string // the ids of packs' checks
	Vars      jsonvalue.Object
	Agents    []*Agent // nil: any agent id, with every tool
	Rollouts  []*Rollout
	Approvals contract.Approvals
	// DefaultContract names the contract that judges a tool which has none. If it is empty, such a call is refused.
	DefaultContract string

	// These are operational.
	Upstreams []Upstream
	Limits    Limits
	Auth      Auth
	Server    Server
	Audit     Audit
	State     State
	Telemetry Telemetry
	Webhook   Webhook
	Models    []Model
}

// Lint chooses lint rules and providers.
type Lint struct {
	Disable   []string
	Providers []string
}

// Limits are the rate limits that apply in addition to each tool's own.
type Limits struct{ User, Global contract.RateLimit }

// Choices in the settings.
var (
	Steps     = []string{"lint", "test", "replay", "prove", "regress"}
	Providers = []string{"openai", "anthropic", "mcp", "gemini", "bedrock"}
)

func readSettings(r *source.Reader, n *source.Node) *Settings {
	r.Map(n, "version", "mode", "extends", "disable", "default_contract", "check", "lint", "vars", "agents", "rollouts", "approvals",
		"upstreams", "limits", "auth", "server", "audit", "state", "telemetry", "models")
	r.Map(n.Get("check"), "steps")
	r.Map(n.Get("lint"), "disable", "providers")
	r.Map(n.Get("limits"), "user", "global")
	s := &Settings{
		Node:       n,
		Observe:    r.Choice(n.Get("mode"), "enforce", "enforce", "observe") == "observe",
		CheckSteps: choices(r, n.Get("check").Get("steps"), Steps, 4),
		Lint: Lint{
			Disable:   r.Strings(n.Get("lint").Get("disable")),
			Providers: choices(r, n.Get("lint").Get("providers"), Providers, 3),
		},
		Disable:   r.Strings(n.Get("disable")),
		Vars:      jsonvalue.Object{},
		Agents:    readAgents(r, n.Get("agents")),
		Rollouts:  readRollouts(r, n.Get("rollouts")),
		Approvals: contract.ReadApprovals(r, n.Get("approvals"), contract.Approvals{By: contract.ByUser, TTL: 15 * time.Minute}, "webhook"),
		Upstreams: readUpstreams(r, n.Get("upstreams")),
		Limits: Limits{
			User:   contract.ReadRateLimit(r, n.Get("limits").Get("user"), 0),
			Global: contract.ReadRateLimit(r, n.Get("limits").Get("global"), 0),
		},
		Auth:      readAuth(r, n.Get("auth")),
		Server:    readServer(r, n.Get("server")),
		Audit:     readAudit(r, n.Get("audit")),
		State:     readState(r, n.Get("state")),
		Telemetry: readTelemetry(r, n.Get("telemetry")),
		Webhook:   readWebhook(r, n.Get("approvals").Get("webhook")),
		Models:    readModels(r, n.Get("models")),
	}
	if name := r.String(n.Get("default_contract")); name != NoDefaultContract {
		s.DefaultContract = name
	}
	for _, field := range r.Fields(n.Get("vars")) {
		s.Vars[field.Name] = field.Value.Value()
	}
	if len(s.CheckSteps) == 0 {
		r.Fail(n.Get("check").Get("steps").Pos, "invalid-value", "check.steps is empty, so check could never fail", "list a step, or remove check.steps")
	}
	return s
}

// choices reads a list whose items must be in known. If it is absent, the first defaults items of known are used.
func choices(r *source.Reader, n *source.Node, known []string, defaults int) []string {
	if n.Absent() {
		return known[:defaults:defaults]
	}
	var chosen []string
	for _, item := range r.List(n) {
		chosen = append(chosen, r.Choice(item, known[0], known...))
	}
	return chosen
}

// named returns the maps of a list whose items are told apart by one key.
func named(r *source.Reader, list *source.Node, key string, otherKeys ...string) []*source.Node {
	var items []*source.Node
	seen := map[string]source.Position{}
	for _, item := range r.List(list) {
		if !r.Map(item, append([]string{key}, otherKeys...)...) || !r.Require(item, key) {
			continue
		}
		name := item.Get(key)
		if first, twice := seen[name.Text]; twice {
			r.Fail(name.Pos, "duplicate-key", fmt.Sprintf("%s %s is also at %s", key, name.Text, first), "keep one of them")
			continue
		}
		seen[name.Text] = name.Pos
		items = append(items, item)
	}
	return items
}
