// Package suggest writes the narrowest readable permits that allow some recorded calls.
package suggest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/wording"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Result is what the calls suggest.
type Result struct {
	Permits  []Permit   `json:"permits"` // by agent, tool and version
	Unused   []Unused   `json:"unused"`  // in file order
	Observed []Observed `json:"observed"`
	Summary  Summary    `json:"summary"`
}

// Permit allows what one agent was seen to do with one version of a tool.
type Permit struct {
	ID      string `json:"id"`
	Agent   string `json:"agent"`
	Tool    string `json:"tool"`
	Version string `json:"version"`
	Calls   int    `json:"calls"`
	Cedar   string `json:"cedar"`
}

// Unused is a permit of the workspace that let no recorded call through.
type Unused struct {
	ID   string `json:"id"`
	File string `json:"file"`
	Line int    `json:"line"`
}

// Summary counts the recorded calls.
type Summary struct {
	Calls     int `json:"calls"`
	Permitted int `json:"permitted"` // those that the permits are made from
	Refused   int `json:"refused"`   // when they were recorded
	Invalid   int `json:"invalid"`   // permitted then, but their tool is unknown or its schema refuses them
}

// Files reads trace files and folders of them; without paths, traces/. Its errors
// are those of replay.Files. Standard input is the file "-".
func Files(ctx context.Context, ws *workspace.Workspace, paths []string, stdin io.Reader) (*Result, error) {
	return From(ws, func(options replay.Options) (*replay.Result, error) {
		options.Stdin = stdin
		return replay.Files(ctx, ws, paths, options)
	})
}

// From reads the calls of any replay.
func From(ws *workspace.Workspace, run func(replay.Options) (*replay.Result, error)) (*Result, error) {
	c := &collector{groups: map[caller]*group{}, used: map[string]bool{}, observed: observations{}}
	if _, err := run(replay.Options{Observe: c.observe}); err != nil {
		return nil, err
	}
	result := &Result{Summary: c.summary, Observed: c.observed.list()}
	taken := wording.Names{}
	for _, p := range ws.Policies.Policies {
		if taken[p.ID] = true; !p.Forbid && !c.used[p.ID] {
			result.Unused = append(result.Unused, Unused{ID: p.ID, File: p.Pos.File.Name, Line: p.Pos.Line})
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(c.groups), func(a, b caller) int {
		return cmp.Or(strings.Compare(a.agent, b.agent), strings.Compare(a.tool.Name, b.tool.Name), a.tool.Version.Compare(b.tool.Version))
	}) {
		result.Permits = append(result.Permits, c.groups[key].permit(key, len(ws.Versions(key.tool.Name)) > 1, taken))
	}
	return result, nil
}

type caller struct {
	agent string
	tool  *workspace.Tool
}

// group is one caller's calls.
type group struct {
	calls   int
	context usage
	parts   partUsage
}

// collector gathers what replay shows it, in any order.
type collector struct {
	lock     sync.Mutex
	summary  Summary
	observed observations
	groups   map[caller]*group
	used     map[string]bool // by the policy's id
}

func (c *collector) observe(record *trace.Record, d *decide.Decision) {
	used := permitsOf(d)
	var context jsonvalue.Object
	var masked jsonvalue.Places
	// A call that ran in observe mode, and lacked only a permit, is what the permits are for.
	refused := record.Denied() && (record.ObservedCode != string(decide.PolicyDenied) || len(record.ObservedPolicies) > 0)
	if !refused {
		context, masked = contextOf(record, d)
	}

	c.lock.Lock()
	defer c.lock.Unlock()
	if record.ObservedCode != "" {
		c.observed.add(record)
	}
	for _, id := range used {
		c.used[id] = true
	}
	switch c.summary.Calls++; {
	case refused:
		c.summary.Refused++
	case context == nil:
		c.summary.Invalid++
	default:
		c.summary.Permitted++
		key := caller{record.AgentID, d.Tool}
		if c.groups[key] == nil {
			c.groups[key] = &group{}
		}
		c.groups[key].calls++
		c.groups[key].context.add(context, rootOf(d.Tool), masked)
		c.groups[key].parts.add(d)
	}
}

// permitsOf returns the ids of the permits that let a call through, or may have.
func permitsOf(d *decide.Decision) []string {
	var ids []string
	switch {
	case d.Inconclusive:
		for _, p := range d.Tool.Policy.Policies(d.Call.Caller.Agent) {
			ids = append(ids, p.ID)
		}
	case d.Effect == policy.Allow:
		return d.Policies
	case d.Effect == policy.Confirm:
		// The decision names the forbids that ask, in place of the permits.
		for _, request := range d.Requests {
			for _, seen := range analysis.Inspect(d.Tool.Policy, request) {
				if seen.Matched {
					ids = append(ids, seen.Policy.ID)
				}
			}
		}
	}
	return ids
}

// contextOf returns the arguments as a policy sees them, with what the SQL guard
// adds, and the places that must be left alone. It returns nil if they are not valid.
func contextOf(record *trace.Record, d *decide.Decision) (jsonvalue.Object, jsonvalue.Places) {
	if d.Tool == nil || d.Arguments == nil {
		return nil, nil
	}
	// An imported trace may hold a sensitive value in the clear, which must not get into a policy.
	_, sensitive := decide.Filter(d).MaskValue(d.Arguments, d.Masked.Secrets)
	context := maps.Clone(d.Arguments)
	recorded := jsonvalue.FindDotted(context, record.Masked)
	switch d.Stage {
	case decide.StageSchema:
		return nil, nil
	case decide.StageRole, decide.StageBudget: // These stages refused the call before the schema was checked.
		if d.Tool.Prepare(jsonvalue.Clone(context).(jsonvalue.Object), recorded) != nil {
			return nil, nil
		}
	default:
	}
	masked := append(sensitive, recorded...)
	if guard := d.Tool.SQL; guard != nil {
		text, _ := context[guard.Argument].(string)
		// Without these, the values count as missing and get no condition.
		if query, refusal := guard.Guard.Check(text); refusal == nil && !recorded.Touches([]string{guard.Argument}) {
			context[contract.QueryTypeName], context[contract.TablesName] = "read_only", jsonvalue.Strings(query.Tables)
			if query.Writes {
				context[contract.QueryTypeName] = "write"
			}
		}
	}
	return context, masked
}

// permit writes the group's permit, under an id that is not yet taken.
func (g *group) permit(key caller, versioned bool, taken wording.Names) Permit {
	tool := key.tool
	name := cmp.Or(key.agent, "no-agent") + "-" + tool.Name
	room := maxConditions
	conditions := append(g.context.conditions(rootOf(tool), &room), g.parts.conditions(tool.Shell != nil)...)
	if versioned {
		// It comes first, as another version may not have these arguments.
		v := tool.Version
		name += "@" + v.String()
		conditions = slices.Insert(conditions, 0, fmt.Sprintf("resource.version == {major: %d, minor: %d, patch: %d}", v.Major, v.Minor, v.Patch))
	}
	id := taken.Take(name, "-")
	text := fmt.Sprintf("@id(%s)\npermit (principal == Agent::%s, action == Action::\"invokeTool\", resource == Tool::%s)",
		policy.SpellString(id), policy.SpellString(key.agent), policy.SpellString(tool.Name))
	if len(conditions) == 1 {
		text += "\nwhen { " + conditions[0] + " }"
	} else if len(conditions) > 1 {
		text += "\nwhen {\n  " + strings.Join(conditions, " &&\n  ") + "\n}"
	}
	return Permit{ID: id, Agent: key.agent, Tool: tool.Name, Version: tool.Version.String(), Calls: g.calls, Cedar: text + ";"}
}

// maxConditions keeps a permit far inside Cedar's limit on operators.
const maxConditions = 500
