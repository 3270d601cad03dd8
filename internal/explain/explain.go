// Package explain says why the engine decided a call as it did. It reads a
// decision that has been made, and decides nothing itself.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Explanation is one decision, stage by stage. It holds no masked value.
type Explanation struct {
	Tool     string   `json:"tool"`
	Decision string   `json:"decision"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`  // what the model is told
	Policies []string `json:"policies"` // that decided
	Error    string   `json:"error,omitzero"`
	Stages   []Stage  `json:"stages"`
	Parts    []Part   `json:"parts,omitempty"`
}

// How a stage ended.
const (
	Passed  = "pass"
	Refused = "fail"
	Skipped = "skipped"
)

// Stage is one step of a decision.
type Stage struct {
	Name    string  `json:"name"`
	Status  string  `json:"status"`
	Detail  string  `json:"detail,omitzero"`
	Checks  []Check `json:"checks,omitempty"`
	Closest []Check `json:"closest,omitempty"` // the permits that came nearest, when none matched
}

// How a check came out: a policy matches or not, and any other check holds or fails.
const (
	Matched   = "matched"
	Unmatched = "not matched"
	Held      = "held"
	Failed    = "failed"
	Errored   = "errored"
)

// Check is a policy, a rule or an ownership check.
type Check struct {
	ID      string `json:"id"`
	Kind    string `json:"kind"` // permit, forbid, confirm, rule or ownership
	Outcome string `json:"outcome"`
	Decided bool   `json:"decided"`
	// File and Line are those of Condition, or else of the check.
	File      string  `json:"file"`
	Line      int     `json:"line"`
	Condition string  `json:"condition,omitzero"` // the first that failed
	Values    []Value `json:"values,omitempty"`
}

// Value is something that a check read.
type Value struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const closestPermits = 3

// Of explains the answer to a call.
func Of(ws *workspace.Workspace, answer *runtime.Answer) *Explanation {
	d := answer.Decision
	e := &Explanation{
		Tool: d.Call.Tool, Decision: Verdict(d), Code: string(answer.Code), Message: answer.Message, Policies: d.Policies,
	}
	if answer.Code == decide.ConfirmationRequired {
		e.Message = answer.Approval.Reason // The model's message holds an id that is new each time.
	}
	if d.Tool != nil {
		e.Tool = d.Tool.ID()
	}
	if d.Err != nil {
		e.Error = d.Err.Error()
	}
	x := explainer{ws: ws, Decision: d}
	last := max(0, slices.Index(decide.Stages, d.Stage)) // StageVersion is part of the first.
	for i, name := range decide.Stages {
		stage := Stage{Name: string(name), Status: Passed}
		if i > last {
			stage.Status = Skipped
		} else {
			if i == last && e.Decision == "deny" {
				stage.Status = Refused
			}
			x.describe(&stage)
		}
		e.Stages = append(e.Stages, stage)
	}
	e.Parts = x.parts()
	return e
}

// Verdict is allow, confirm or deny. A call that was not decided, because its
// request id had already run, was not denied.
func Verdict(d *decide.Decision) string {
	if d.Code == "" {
		return "allow"
	}
	return d.Effect.String()
}

type explainer struct {
	*decide.Decision
	ws *workspace.Workspace
}

func (x explainer) describe(stage *Stage) {
	refused := stage.Status == Refused
	switch decide.Stage(stage.Name) {
	case decide.StageResolve:
		stage.Detail = x.resolve()
	case decide.StageRole:
		stage.Detail = "any role"
		if allowed := x.Tool.AllowedRoles; len(allowed) > 0 {
			stage.Detail = fmt.Sprintf("needs one of [%s]; the user has [%s]", strings.Join(allowed, ", "), strings.Join(x.Call.Caller.Roles, ", "))
		}
	case decide.StageBudget:
		stage.Detail = "no budget"
		if spent := x.Spent; spent != nil {
			stage.Detail = fmt.Sprintf("used so far: calls %d, tokens %d, repeats of this call %d", spent.Calls, spent.Tokens, spent.Repeats)
		}
	case decide.StageSchema:
		if refused {
			stage.Detail = x.Message
		}
	case decide.StageOwnership:
		x.ownership(stage)
	case decide.StageRules:
		x.rules(stage)
	case decide.StagePolicy:
		x.policies(stage)
	}
}

func (x explainer) resolve() string {
	agent, name := x.Call.Caller.Agent, x.Call.Tool
	var agents []string
	for _, known := range x.ws.Settings.Agents {
		agents = append(agents, known.ID)
	}
	switch {
	case x.Tool != nil && x.Tool.Name != name:
		return fmt.Sprintf("%s, the default contract, since %s has none", x.Tool.ID(), decide.SafeName(name))
	case x.Tool != nil:
		return x.Tool.ID()
	case x.ws.VersionsFor(name) == nil && len(x.ws.Tools) == 0:
		return "the workspace has no contracts"
	case x.ws.VersionsFor(name) == nil:
		return fmt.Sprintf("no contract has the name %q; %s", name, source.Suggest(name, x.ws.Names()))
	case !x.ws.KnowsAgent(agent):
		return fmt.Sprintf("dogwood.yaml has no agent %q; %s", agent, source.Suggest(agent, agents))
	case x.ws.Served(agent, name) == nil:
		return fmt.Sprintf("%s is not among the tools of the agent %s in dogwood.yaml", name, agent)
	}
	return fmt.Sprintf("%s has no version %s", name, x.Call.Version)
}

func (x explainer) ownership(stage *Stage) {
	for _, part := range []struct {
		id, field string
		check     *contract.Ownership
		code      decide.Code
	}{{"tenant", "tenant", x.Tool.Tenant, decide.TenantMismatch}, {"owner", "id", x.Tool.Owner, decide.OwnerMismatch}} {
		if part.check == nil {
			continue
		}
		check := x.expression(part.id, "ownership", part.check.Value, x.Code == part.code)
		if check.Decided {
			check.Condition += " == user." + part.field
			check.Values = append(check.Values, x.variable("user", part.field))
		}
		if stage.Checks = append(stage.Checks, check); check.Decided {
			return
		}
	}
	if stage.Status == Refused { // An argument that the expression could not hold.
		stage.Checks, stage.Detail = nil, x.Message
	}
}

func (x explainer) rules(stage *Stage) {
	for _, rule := range x.Tool.Rules {
		if stage.Checks = append(stage.Checks, x.expression(rule.ID, "rule", rule.Check, rule == x.Rule)); rule == x.Rule {
			return
		}
	}
	switch {
	case slices.Contains(x.Policies, decide.SQLRule) && stage.Status == Refused:
		stage.Detail = "the SQL guard refused: " + x.Message
	case stage.Status == Refused && len(x.Policies) > 0: // One of the engine's own checks, such as the shell guard.
		stage.Detail = x.Policies[0] + " refused: " + x.Message
	case stage.Status == Refused:
		stage.Detail = "a derived value or a total could not be worked out"
	}
}

// expression describes a check in a contract.
func (x explainer) expression(id, kind string, e *expr.Expr, refused bool) Check {
	check := Check{ID: id, Kind: kind, Outcome: Held, Decided: refused, File: e.Pos.File.Name, Line: e.Pos.Line}
	if refused {
		check.Outcome, check.Condition, check.Values = Failed, strings.Join(strings.Fields(e.Source), " "), x.readBy(e)
		if x.Err != nil {
			check.Outcome = Errored
		}
	}
	return check
}

func (x explainer) policies(stage *Stage) {
	if x.Request == nil {
		return
	}
	permitted := false
	for _, seen := range analysis.Inspect(x.Tool.Policy, x.Request) {
		stage.Checks = append(stage.Checks, x.onDecidingPart(seen))
		permitted = permitted || seen.Matched && !seen.Policy.Forbid
	}
	switch confirm := x.Tool.Confirm; {
	case x.Code == decide.InvalidArguments:
		stage.Detail = x.Message
	case x.Code == decide.PolicyDenied && len(x.Policies) == 0 && !permitted:
		stage.Detail = "no permit matched, and nothing is allowed without one"
		for _, seen := range analysis.ClosestPermits(x.Tool.Policy, x.Request, closestPermits) {
			stage.Closest = append(stage.Closest, x.policy(seen))
		}
	case x.Effect != policy.Confirm || slices.ContainsFunc(stage.Checks, func(c Check) bool { return c.Decided && c.Kind == "confirm" }):
	case slices.Contains(x.Policies, decide.OpaqueRule):
		stage.Detail = "the shell guard asks a person about what it cannot read"
	case confirm.When != nil:
		stage.Detail = "the contract asks a person to confirm when " + strings.Join(strings.Fields(confirm.When.Source), " ")
	default:
		stage.Detail = "the contract asks a person to confirm every call"
	}
}

// onDecidingPart describes a policy. If the policy decided a different part from the one being explained, it is
// shown with the values of that part.
func (x explainer) onDecidingPart(seen analysis.Inspection) Check {
	if !seen.Matched && !seen.Errored && slices.Contains(x.Policies, seen.Policy.ID) {
		for _, request := range x.Requests {
			for _, other := range analysis.Inspect(x.Tool.Policy, request) {
				if other.Policy == seen.Policy && other.Matched {
					onPart := *x.Decision
					onPart.Request = request
					return explainer{&onPart, x.ws}.policy(other)
				}
			}
		}
	}
	return x.policy(seen)
}

func (x explainer) policy(seen analysis.Inspection) Check {
	p := seen.Policy
	check := Check{ID: p.ID, Kind: "permit", Outcome: Matched, Decided: slices.Contains(x.Policies, p.ID), File: p.Pos.File.Name, Line: p.Pos.Line}
	if p.Confirm {
		check.Kind = "confirm"
	} else if p.Forbid {
		check.Kind = "forbid"
	}
	if !seen.Matched {
		check.Outcome, check.Condition, check.Line = Unmatched, seen.Failed.Text, seen.Failed.Pos.Line
	}
	if seen.Errored {
		check.Outcome = Errored
	}
	for _, reading := range seen.Values {
		// The whole part is shown once, below the stages.
		if len(x.Parts) == 0 || !slices.Equal(reading.Context, []string{contract.PartName}) {
			check.Values = append(check.Values, x.reading(reading))
		}
	}
	return check
}
