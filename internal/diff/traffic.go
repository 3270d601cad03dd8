package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// listedCalls is how many of its calls a change lists; it counts them all.
const listedCalls = 100

// contextKinds change what rules, policies and confirm read.
var contextKinds = []string{"default", "derive", "totals", "remember", "vars", "paths", "labels", "refused_when"}

// causes has the kinds of change that can bring a code about, or end it.
var causes = map[decide.Code][]string{
	decide.UnknownTool:      {"tool", "agents"},
	decide.PermissionDenied: {"allowed_roles"},
	decide.BudgetExceeded:   {"budget"},
	decide.LoopDetected:     {"budget"},
	decide.InvalidArguments: {"input_schema", "paths", "idempotent", "totals"},
	decide.TenantMismatch:   append([]string{"tenant"}, contextKinds...),
	decide.OwnerMismatch:    append([]string{"owner"}, contextKinds...),
	decide.RuleViolation:    append([]string{"rules", "sql"}, contextKinds...),
	decide.PolicyDenied:     append([]string{"policy", "sql"}, contextKinds...),
	decide.ToolFailed:       {"error_when"},
	decide.OutputInvalid:    {"output_schema"},
	decide.OutputBlocked:    {"output", "result_rules"},
}

var confirmCauses = append([]string{"confirm", "permission", "policy"}, contextKinds...)

// drift is the recorded calls of one tool that move one way, with no failing change to explain them.
type drift struct {
	calls   []*replay.Change
	content []string // their keys
}

// attribute gives each recorded call that now ends otherwise to the changes that can explain it.
func (c *comparison) attribute(calls []*replay.Change) {
	byTool := map[string][]*Change{}
	for _, change := range c.changes {
		for _, tool := range change.reach() {
			byTool[tool] = append(byTool[tool], change)
		}
	}
	unexplained := map[Severity]map[string]drift{Breaking: {}, Widening: {}}
	for _, call := range calls {
		if call.Change == replay.Inconclusive {
			continue
		}
		candidates := slices.Concat(byTool[call.ToolName], byTool[""])
		direction, explaining := explain(call, candidates)
		for _, change := range explaining {
			change.affects(call)
		}
		if len(explaining) == 0 && !call.AfterDivergence && direction.gates() {
			d := unexplained[direction][call.ToolName]
			unexplained[direction][call.ToolName] = drift{append(d.calls, call), append(d.content, callKey(call))}
		}
	}
	// What really happens to a call outranks what the files seem to say.
	first := len(c.changes)
	for direction, tools := range unexplained {
		for _, tool := range jsonvalue.Keys(tools) {
			what := map[Severity]string{Breaking: "that went through are now stopped", Widening: "that were stopped now go through"}[direction]
			s := subject{comparison: c, tool: tool, kind: "traffic"}
			s.add(map[Severity]*Rule{Breaking: trafficStopped, Widening: trafficAllowed}[direction], fmt.Sprintf("recorded calls of %s %s", tool, what), asSet(tools[tool].content))
			for _, call := range tools[tool].calls {
				c.changes[len(c.changes)-1].affects(call)
			}
		}
	}
	c.bindRestraints(c.changes[first:])
}

// callKey is a call and its two outcomes, wherever it is recorded.
func callKey(call *replay.Change) string {
	return graph.Digest(call.AgentID, call.ToolName, call.Arguments, call.Before.Decision, call.Before.Code, call.After.Decision, call.After.Code)
}

func (c *Change) affects(call *replay.Change) {
	if c.AffectedCalls++; len(c.Calls) < listedCalls {
		c.Calls = append(c.Calls, call)
	}
}

// explain says which way a call went, and which of the changes are behind it.
func explain(call *replay.Change, changes []*Change) (Severity, []*Change) {
	before, after := call.Before, call.After
	tighter := func() []*Change { return behind(call, after, Breaking, changes) }
	looser := func() []*Change { return behind(call, before, Widening, changes) }
	switch {
	case before.Decision == "deny" && after.Decision == "deny":
		// It is refused at another stage, which is safe whichever of the two moved.
		return Safe, slices.Concat(tighter(), looser())
	case strictness(after) > strictness(before):
		return Breaking, tighter()
	}
	return Widening, looser()
}

func strictness(o replay.Outcome) int {
	switch {
	case o.Decision == "deny":
		return 3
	case causes[decide.Code(o.Code)] != nil:
		return 2
	case o.Decision == "confirm":
		return 1
	}
	return 0
}

// behind returns the changes in one direction that bear on the stricter of a call's two outcomes.
func behind(call *replay.Change, stricter replay.Outcome, direction Severity, changes []*Change) []*Change {
	kinds := causes[decide.Code(stricter.Code)]
	if kinds == nil {
		kinds = confirmCauses
	}
	var named, others []*Change
	for _, change := range changes {
		decided := func(id string) bool {
			return slices.Contains(stricter.Policies, id) ||
				len(stricter.Policies) == 0 && slices.Contains(slices.Concat(call.Before.Policies, call.After.Policies), id)
		}
		switch {
		case change.Severity != direction || !slices.Contains(kinds, change.Kind) || change.agent != "" && change.agent != call.AgentID:
		case slices.ContainsFunc(change.deciders, decided) || change.argument != "" && mentions(stricter.Message, change.argument):
			named = append(named, change)
		case len(change.deciders) == 0:
			others = append(others, change)
		}
	}
	if len(named) > 0 {
		return named
	}
	return others
}

func mentions(message, argument string) bool {
	return slices.Contains(strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(" .,:;[", r) }), argument)
}
