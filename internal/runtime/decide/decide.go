package decide

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// SQLRule is the id under which the SQL guard refuses.
const SQLRule = "sql"

// Decide says whether a call may run.
func Decide(ws *workspace.Workspace, call *Call, now time.Time, known Knowledge, options Options) *Decision {
	d := Admit(ws, call, now, options)
	if d.Code == "" {
		Complete(d, known)
	}
	return d
}

// Complete runs the stages from budget on, for a call that Admit has passed, and fills in its decision.
func Complete(admitted *Decision, known Knowledge) {
	inform(admitted, known)
	conclude(admitted, known)
}

// Conclude is Complete on a copy, for a call that may have to be decided again at a later time.
func Conclude(admitted *Decision, now time.Time, known Knowledge) *Decision {
	d := Informed(admitted, now, known)
	conclude(d, known)
	return d
}

// Informed returns a copy of an admitted decision with the session's facts, called tools and labels
// filled in. It runs no check.
func Informed(admitted *Decision, now time.Time, known Knowledge) *Decision {
	d := *admitted
	d.Now, d.Variables.Now = now, now
	inform(&d, known)
	return &d
}

func inform(d *Decision, known Knowledge) {
	d.Facts, d.Called, d.Labels = known.Facts(d.Call), known.Called(d.Call), known.Labels(d)
	d.Variables.Facts, d.Variables.Called, d.Variables.Labels = d.Facts, d.Called.Known, d.Labels.Known
	if len(d.Called.Unknown)+len(d.Labels.Unknown) > 0 {
		d.Variables.Unsure = map[string]jsonvalue.Unknown{}
		for variable, set := range map[string]Names{graph.Called: d.Called, graph.Labels: d.Labels} {
			for _, why := range set.Unknown {
				d.Variables.Unsure[variable] = max(d.Variables.Unsure[variable], why)
			}
		}
	}
}

func conclude(d *Decision, known Knowledge) {
	var informed *Decision
	if d.RealPaths != nil && len(d.Tool.Paths) > 0 {
		informed = new(*d)
	}
	if judgePossibilities(d, known); informed != nil && (d.Effect != policy.Deny || d.Inconclusive) {
		judgeRealPaths(d, informed, known)
	}
	if d.Effect != policy.Allow && len(d.Labels.Known) > 0 && d.Message != "" {
		d.Message = Sentences(d.Message, LabelOrigins(d))
	}
}

// judge fills in a decision. Each of its checks reports whether to go on.
type judge struct {
	*Decision
	known   Knowledge
	scope   *expr.Scope
	derived jsonvalue.Object // what the contract adds to a policy's context

	realProject string // the project's folder, with links followed
}

// runChecks judges a call on one set of variables, which it takes as certain.
func runChecks(d *Decision, variables expr.Variables, known Knowledge) {
	variables.Unsure = nil
	j := &judge{Decision: d, known: known, scope: &expr.Scope{Variables: variables}, derived: jsonvalue.Object{}}
	passed := j.checkBudget() && j.checkSchema() &&
		j.checkOwnership(d.Tool.Tenant, d.Call.Caller.Tenant, TenantMismatch, "tenant") &&
		j.checkOwnership(d.Tool.Owner, d.Call.Caller.User, OwnerMismatch, "user") &&
		j.checkOwnFiles() && j.checkRules() && j.checkSQL() && j.checkShell() && j.derive() && j.addTotals() && j.checkPolicy() && j.checkConfirm()
	if !passed {
		return
	}
	j.scope.Unsure = d.Variables.Unsure
	if j.Brings = LabelsOf(j.Tool.Contract, j.scope); d.Gap != nil {
		d.Stage, d.Policies, d.Inconclusive, d.Err = d.Gap.stage, nil, true, d.Gap
		j.refuse(d.Gap.code, fixFor(d.Gap.Unknown))
	}
}

// failed handles a check whose expression gave an error, and reports whether to go on. If the check only read a
// value that a record lacks, the later checks still run, since one of them may refuse the call for certain.
func (j *judge) failed(check string, err error, code Code, fix string) bool {
	if problem, ok := errors.AsType[*schema.ArgumentError](err); ok {
		return j.refuseArguments([]*schema.ArgumentError{problem})
	}
	unknown, isUnknown := errors.AsType[jsonvalue.Unknown](err)
	switch {
	case unknown.Missing():
		j.Gap = cmp.Or(j.Gap, &Gap{Check: check, Unknown: unknown, stage: j.Stage, code: code})
		return true
	case isUnknown: // The check did not really fail, so its own fix could mislead the model.
		j.Err, fix = &Gap{Check: check, Unknown: unknown}, fixFor(unknown)
	default:
		j.Err = fmt.Errorf("%s errored: %w", check, WithoutHidden(j.Decision, err))
	}
	return j.refuse(code, fix)
}

// WithoutHidden returns an expression's error with no masked value in it.
func WithoutHidden(d *Decision, err error) error {
	if d.Facts.ReadHidden() {
		return errors.New("its error is not shown, since it may quote a masked part of a fact")
	}
	return errors.New(Scrub(d, err.Error()))
}

func (j *judge) checkSchema() bool {
	j.Stage = StageSchema
	return j.Problems == nil || j.refuseArguments(j.Problems)
}

func (j *judge) checkOwnership(ownership *contract.Ownership, callers string, code Code, whose string) bool {
	j.Stage = StageOwnership
	if ownership == nil || ownership.Exempts(j.Call.Caller.Roles) {
		return true
	}
	id, err := ownership.Value.Text(j.scope)
	if err == nil && id != "" && id == callers {
		return true
	}
	fix := fmt.Sprintf("Ask only for what belongs to the current %s. Trying again with the same value will not help.", whose)
	if path := ownership.Value.Argument(); path != nil {
		fix = fmt.Sprintf("Set %s to one that belongs to the current %s. Trying again with the same value will not help.", schema.PathName(path), whose)
	}
	if err != nil {
		return j.failed("the "+whose+" check", err, code, fix)
	}
	return j.refuse(code, fix)
}

func (j *judge) checkRules() bool {
	j.Stage = StageRules
	for _, rule := range j.Tool.Rules {
		holds, err := rule.Check.Holds(j.scope)
		if holds || (err != nil && j.failed("the rule "+rule.ID, err, RuleViolation, ruleFix(rule))) {
			continue
		}
		if err == nil {
			j.refuse(RuleViolation, ruleFix(rule))
		}
		j.Rule, j.Policies = rule, []string{rule.ID}
		return false
	}
	return true
}

func (j *judge) checkSQL() bool {
	guard := j.Tool.SQL
	if guard == nil {
		return true
	}
	if j.Options.Unknown.Touches(jsonvalue.Path{"args", guard.Argument}) {
		j.derived[contract.QueryTypeName], j.derived[contract.TablesName] = jsonvalue.Masked, jsonvalue.Masked
		return j.failed("the SQL guard", jsonvalue.Masked, RuleViolation, "")
	}
	text, _ := j.Arguments[guard.Argument].(string)
	query, refusal := guard.Guard.Check(text)
	if refusal != nil {
		j.Policies = []string{SQLRule}
		return j.refuse(RuleViolation, Scrub(j.Decision, refusal.Fix))
	}
	j.derived[contract.QueryTypeName], j.derived[contract.TablesName] = "read_only", jsonvalue.Strings(query.Tables)
	if query.Writes {
		j.derived[contract.QueryTypeName] = "write"
	}
	return true
}

func (j *judge) derive() bool {
	for _, derived := range j.Tool.Derive {
		value, err := derived.Compute(j.scope)
		if err != nil {
			if !j.failed("the derived value "+derived.Name, err, RuleViolation, cmp.Or(derived.Fix, cannotCompute(derived.Name))) {
				return false
			}
			value = j.Gap.Unknown
		}
		j.derived[derived.Name] = value
	}
	return true
}

func (j *judge) checkConfirm() bool {
	confirm := j.Tool.Confirm
	needed := confirm.Always
	if confirm.When != nil {
		var err error
		if needed, err = confirm.When.Holds(j.scope); err != nil {
			j.Policies = nil
			return j.failed("confirm", err, RuleViolation, cannotCompute("whether a person must confirm it"))
		}
	}
	if j.confirmOpaque(); needed && j.Effect == policy.Allow {
		j.Effect = policy.Confirm
	}
	return true
}
