package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// SQLRule is the id under which the SQL guard refuses.
const SQLRule = "sql"

// Decide says whether a call may run. It is a pure function and does no I/O.
func Decide(ws *workspace.Workspace, call *Call, now time.Time, known Knowledge) *Decision {
	d := Admit(ws, call)
	if d.Code == "" {
		d.conclude(now, known)
	}
	return d
}

// Admit runs the stages that come before a repeated request is looked up:
// resolve and role. The decision has no code if both pass.
func Admit(ws *workspace.Workspace, call *Call) *Decision {
	d := &Decision{Call: call, ws: ws, Effect: policy.Deny, Stage: StageResolve}
	if !d.resolve() {
		return d
	}
	d.prepare()
	if d.Stage = StageRole; !d.Tool.Allows(call.Caller.Roles) {
		d.refuse(PermissionDenied, fmt.Sprintf("Tell the user that their role does not allow %s. Trying again will not help.", d.Tool.Name))
	}
	return d
}

func (d *Decision) resolve() bool {
	call := d.Call
	served := resolve(d.ws, call.Caller, call.Tool, call.SessionID)
	if served == nil {
		return d.refuse(UnknownTool, unknownTool(d.ws, call))
	}
	if d.Tool = served; call.Version == "" {
		return true
	}
	pin, err := contract.ParsePin(call.Version)
	if err == nil && call.ForceVersion {
		d.Tool = workspace.Highest(d.ws.Versions(call.Tool), pin)
	} else if err != nil || !pin.Matches(served.Version) {
		d.Tool = nil
	}
	return d.Tool != nil || d.refuse(UnknownTool, fmt.Sprintf(useVersion+"%s of %s, or leave the version out.", served.Version, served.Name))
}

// conclude runs the stages from budget on.
func (d *Decision) conclude(now time.Time, known Knowledge) {
	d.Now = now
	d.scope = d.newScope(now, known)
	context := jsonvalue.Object{}
	passed := d.checkBudget(known) && d.checkSchema() &&
		d.checkOwnership(d.Tool.Tenant, d.Call.Caller.Tenant, TenantMismatch, "tenant") &&
		d.checkOwnership(d.Tool.Owner, d.Call.Caller.User, OwnerMismatch, "user") &&
		d.checkRules() && d.checkSQL(context) && d.derive(context) && d.addTotals(known) &&
		d.checkPolicy(context) && d.checkConfirm()
	if passed && d.Doubt != "" {
		d.Effect, d.Code, d.Policies, d.Inconclusive = policy.Deny, "", nil, true
	}
}

func (d *Decision) newScope(now time.Time, known Knowledge) *expr.Scope {
	call := d.Call
	scope := &expr.Scope{
		Args: d.masked.Hide(d.Arguments), Shape: d.Tool.Input.Shape,
		Agent: call.Caller.Agent, User: call.Caller.User, Tenant: call.Caller.Tenant, Roles: call.Caller.Roles,
		Tags: call.Tags, MaskedTags: call.MaskedTags, Vars: call.Vars, Now: now, Undated: call.Undated,
		Called: known.Called(), Facts: known.Facts, KeyedFacts: d.ws.KeyedFacts,
	}
	if scope.Vars == nil {
		scope.Vars = d.ws.Settings.Vars
	}
	return scope
}

// doubt notes a check that cannot be judged. The later ones still run.
func (d *Decision) doubt(check string) bool {
	d.Doubt = cmp.Or(d.Doubt, check+" reads a value that was masked or not recorded")
	return true
}

// failed settles a check whose expression errored. It reports whether to go on.
func (d *Decision) failed(check string, err error, code Code, fix string) bool {
	if errors.Is(err, expr.ErrUnknown) {
		return d.doubt(check)
	}
	if problem, ok := errors.AsType[*schema.ArgumentError](err); ok {
		return d.refuseArguments([]*schema.ArgumentError{problem})
	}
	if errors.Is(err, expr.ErrReadsMask) { // The check's own fix may not be true.
		fix = "Tell the user that this call cannot be checked, because it rests on a value that was masked. Trying again will not help."
	}
	d.Err = fmt.Errorf("%s errored: %s", check, d.Scrub(err.Error()))
	return d.refuse(code, fix)
}

func (d *Decision) checkSchema() bool {
	d.Stage = StageSchema
	return d.problems == nil || d.refuseArguments(d.problems)
}

func (d *Decision) checkOwnership(ownership *contract.Ownership, callers string, code Code, whose string) bool {
	d.Stage = StageOwnership
	if ownership == nil || ownership.Exempts(d.Call.Caller.Roles) {
		return true
	}
	id, err := ownership.Value.Text(d.scope)
	if err == nil && id != "" && id == callers {
		return true
	}
	fix := fmt.Sprintf("Ask only for what belongs to the current %s. Trying again with the same value will not help.", whose)
	if path := ownership.Value.Argument(); path != nil {
		fix = fmt.Sprintf("Set %s to one that belongs to the current %s. Trying again with the same value will not help.", schema.PathName(path), whose)
	}
	if err != nil {
		return d.failed("the "+whose+" check", err, code, fix)
	}
	return d.refuse(code, fix)
}

func (d *Decision) checkRules() bool {
	d.Stage = StageRules
	for _, rule := range d.Tool.Rules {
		holds, err := rule.Check.Holds(d.scope)
		if holds || (err != nil && d.failed("the rule "+rule.ID, err, RuleViolation, ruleFix(rule))) {
			continue
		}
		if err == nil {
			d.refuse(RuleViolation, ruleFix(rule))
		}
		d.Rule, d.Policies = rule, []string{rule.ID}
		return false
	}
	return true
}

func (d *Decision) checkSQL(context jsonvalue.Object) bool {
	guard := d.Tool.SQL
	if guard == nil {
		return true
	}
	if d.masked.Touches([]string{guard.Argument}) {
		context[contract.QueryTypeName], context[contract.TablesName] = jsonvalue.Unknown, jsonvalue.Unknown
		return d.doubt("the SQL guard")
	}
	text, _ := d.Arguments[guard.Argument].(string)
	query, refusal := guard.Guard.Check(text)
	if refusal != nil {
		d.Policies = []string{SQLRule}
		return d.refuse(RuleViolation, d.Scrub(refusal.Fix))
	}
	context[contract.QueryTypeName], context[contract.TablesName] = "read_only", jsonvalue.Strings(query.Tables)
	if query.Writes {
		context[contract.QueryTypeName] = "write"
	}
	return true
}

func (d *Decision) derive(context jsonvalue.Object) bool {
	for _, derived := range d.Tool.Derive {
		value, err := derived.Compute(d.scope)
		if err != nil {
			if !d.failed("the derived value "+derived.Name, err, RuleViolation, cmp.Or(derived.Fix, cannotCompute(derived.Name))) {
				return false
			}
			value = jsonvalue.Unknown
		}
		context[derived.Name] = value
	}
	return true
}

func (d *Decision) addTotals(known Knowledge) bool {
	if len(d.Tool.Totals) == 0 {
		return true
	}
	totals := make(jsonvalue.Object, len(d.Tool.Totals))
	for _, total := range d.Tool.Totals {
		totals[total.Name] = jsonvalue.Unknown
		addend, err := d.addend(total)
		if err == nil {
			d.Addends = append(d.Addends, addend)
			sum, unknown := known.Sum(d, addend)
			if errors.Is(unknown, errTotalFull) {
				return d.failed("the total "+total.Name, unknown, RuleViolation, "Tell the user to start a new conversation: this one has used "+d.Tool.Name+" on too many things.")
			} else if unknown != nil {
				continue // It matters only if a policy reads it.
			}
			totals[total.Name], err = jsonvalue.Number(sum.String()), total.Holds(sum)
		}
		if err != nil && !d.failed("the total "+total.Name, err, RuleViolation, cannotCompute(total.Name)) {
			return false
		}
	}
	d.Totals = totals
	return true
}

func (d *Decision) addend(total *contract.Total) (addend Addend, err error) {
	addend.Total = total
	if total.Key != nil {
		if addend.Key, err = total.Key.Text(d.scope); err != nil {
			return addend, err
		}
	}
	addend.Amount, err = total.Addend(d.scope)
	return addend, err
}

func (d *Decision) checkPolicy(derived jsonvalue.Object) bool {
	d.Stage = StagePolicy
	caller, context := d.Call.Caller, d.Arguments
	reads := d.Tool.Policy.Reads(caller.Agent)
	readsTotals := func(path []string) bool { return len(path) == 0 || path[0] == contract.TotalsName }
	if len(derived) > 0 || d.Totals != nil || slices.ContainsFunc(reads, readsTotals) {
		// The contract's values are laid over the arguments, never the other way round.
		context = make(jsonvalue.Object, len(d.Arguments)+len(derived)+1)
		maps.Copy(context, d.Arguments)
		maps.Copy(context, derived)
		context[contract.TotalsName] = d.Totals
	}
	for _, path := range reads {
		if d.masked.Touches(path) || holdsUnknown(jsonvalue.ValueAt(context, path)) {
			return d.doubt("a policy, through context." + strings.Join(path, ".") + ",")
		}
	}
	if len(d.Call.MaskedTags) > 0 && d.Tool.Policy.ReadsTags(caller.Agent) {
		return d.doubt("a policy, through a tag,")
	}
	if d.Call.Undated && d.Tool.Policy.ReadsTime(caller.Agent) {
		return d.doubt("a policy, through the time,")
	}
	d.Request = &policy.Request{
		Agent: caller.Agent, User: caller.User, Tenant: caller.Tenant, Roles: caller.Roles,
		Called: d.scope.Called, Tags: d.Call.Tags, Now: d.Now, Context: context, Vars: d.Call.Vars,
	}
	result := d.Tool.Policy.Decide(d.Request)
	if result.Invalid != nil {
		return d.refuseArguments([]*schema.ArgumentError{{Fix: fmt.Sprintf("Set %s to %s.", result.Invalid.Path, result.Invalid.Want)}})
	}
	for _, decided := range result.Policies {
		d.Policies = append(d.Policies, decided.ID)
	}
	if d.Err = result.Err; result.Effect == policy.Deny {
		return d.refusePolicy(result)
	}
	d.Effect, d.Code = result.Effect, OK
	if result.Effect == policy.Confirm {
		d.Message = reasons(result.Policies)
	}
	return true
}

func holdsUnknown(value any) bool {
	if object, ok := value.(jsonvalue.Object); ok {
		return slices.ContainsFunc(slices.Collect(maps.Values(object)), holdsUnknown)
	}
	_, isList := value.([]any)
	return !isList && value == jsonvalue.Unknown
}

func (d *Decision) checkConfirm() bool {
	confirm := d.Tool.Confirm
	needed := confirm.Always
	if confirm.When != nil {
		var err error
		if needed, err = confirm.When.Holds(d.scope); err != nil {
			d.Policies = nil
			return d.failed("confirm", err, RuleViolation, cannotCompute("whether a person must confirm it"))
		}
	}
	if needed && d.Effect == policy.Allow {
		d.Effect = policy.Confirm
	}
	return true
}
