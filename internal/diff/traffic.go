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

// causes lists, for each code, the kinds of change that can make a call start or stop ending with that code.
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

// drift holds the recorded calls of one tool whose outcome changed in one direction, and that
// no failing change explains.
type drift struct {
	calls   []*replay.Change
	content []string // their keys
}

// attribute assigns each recorded call whose outcome changed to the changes that can explain it.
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
	// A changed call that no change explains fails the gate by itself, even if the edits to
	// the files look harmless.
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

// callKey identifies a call and its two outcomes, whichever file it is recorded in.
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
	tighter := func() []*Change { return possibleCauses(call, after, Breaking, changes) }
	looser := func() []*Change { return possibleCauses(call, before, Widening, changes) }
	switch {
	case before.Decision == "deny" && after.Decision == "deny":
		// The call is still refused, only at another stage, which is safe.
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

// possibleCauses returns the changes in one direction that could explain the stricter of a call's two outcomes.
func possibleCauses(call *replay.Change, stricter replay.Outcome, direction Severity, changes []*Change) []*Change {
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
