package decide

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

func (j *judge) checkPolicy() bool {
	j.Stage = StagePolicy
	caller, context := j.Call.Caller, j.Arguments
	reads := j.Tool.Policy.Reads(caller.Agent)
	var parts []guard.Part
	if j.Tool.HasParts() && slices.ContainsFunc(reads, func(path []string) bool { return len(path) == 0 || path[0] == contract.PartName }) {
		if parts = j.Parts; j.Options.Unknown.Touches(partsPlace) {
			j.derived[contract.PartName] = jsonvalue.Masked
		}
	}
	if len(j.derived) > 0 || j.Totals != nil || byDefaultContract(j.Decision) {
		// The contract's values overwrite arguments of the same name, so the model cannot set them.
		context = make(jsonvalue.Object, len(j.Arguments)+len(j.derived)+1)
		maps.Copy(context, j.Arguments)
		if byDefaultContract(j.Decision) { // Only this contract accepts arguments with such names.
			for _, name := range j.Tool.Reserved() {
				delete(context, name)
			}
		}
		maps.Copy(context, j.derived)
		context[contract.TotalsName] = j.Totals
	}
	if through, unknown := j.unknownToPolicies(context, reads); unknown != "" {
		return j.failed("a policy, through "+through+",", unknown, PolicyDenied, "")
	}
	result, part := j.decideParts(&policy.Request{
		Agent: caller.Agent, User: caller.User, Tenant: caller.Tenant, Roles: caller.Roles, Tags: j.Call.Tags,
		Called: j.scope.Called, Labels: j.scope.Labels, Now: j.Now, Context: context, Vars: j.Options.Vars,
	}, parts)
	if result.Invalid != nil {
		return j.refuseArguments([]*schema.ArgumentError{{Fix: fmt.Sprintf("Set %s to %s.", result.Invalid.Path, result.Invalid.Want)}})
	}
	for _, decided := range result.Policies {
		j.Policies = append(j.Policies, decided.ID)
	}
	if result.Err != nil {
		j.Err = WithoutHidden(j.Decision, result.Err)
	}
	if result.Effect == policy.Deny {
		j.refusePolicy(result)
	} else if j.Effect, j.Code = result.Effect, OK; result.Effect == policy.Confirm {
		j.Message = reasons(result.Policies)
	}
	if part != nil && result.Effect != policy.Allow {
		j.Message, j.Part = Sentences(j.Message, j.about(part)), part
	}
	return result.Effect != policy.Deny
}

// decideParts decides a call once for each of its parts, and returns the strictest answer.
func (j *judge) decideParts(whole *policy.Request, parts []guard.Part) (strictest policy.Result, about *guard.Part) {
	if len(parts) == 0 {
		j.Request, j.Requests = whole, []*policy.Request{whole}
		return j.Tool.Policy.Decide(whole), nil
	}
	for i, part := range parts {
		request := *whole
		request.Context = maps.Clone(whole.Context)
		request.Context[contract.PartName] = part.Object()
		j.Requests = append(j.Requests, &request)
		switch result := j.Tool.Policy.Decide(&request); {
		case about == nil || result.Effect < strictest.Effect:
			strictest, about, j.Request = result, &parts[i], &request
		case result.Effect == strictest.Effect && result.Effect != policy.Deny:
			// The call needed each of these permits, and whoever approves it overrules each of these forbids.
			for _, decided := range result.Policies {
				if !slices.Contains(strictest.Policies, decided) {
					strictest.Policies = append(slices.Clip(strictest.Policies), decided)
				}
			}
		}
	}
	return strictest, about
}

// unknownToPolicies finds something that the policies read and that is not known.
func (j *judge) unknownToPolicies(context jsonvalue.Object, reads [][]string) (through string, why jsonvalue.Unknown) {
	agent, lacking := j.Call.Caller.Agent, j.Options.Unknown
	for _, path := range reads {
		if lacking.Under("args").Touches(path) {
			why = jsonvalue.Masked
		}
		for _, unknown := range jsonvalue.Unknowns(valueOrUnknown(context, path)) {
			why = max(why, unknown)
		}
		if why != "" {
			return "context." + strings.Join(path, "."), why
		}
	}
	switch {
	case lacking.Touches(jsonvalue.Path{"tags"}) && j.Tool.Policy.ReadsTags(agent):
		return "a tag", jsonvalue.Masked
	case lacking.Touches(jsonvalue.Path{"now"}) && j.Tool.Policy.ReadsTime(agent):
		return "the time", jsonvalue.NotRecorded
	}
	return "", ""
}

// valueOrUnknown returns the value at a path, or the unknown that it meets on the way there.
func valueOrUnknown(value any, path []string) any {
	for _, name := range path {
		object, ok := value.(jsonvalue.Object)
		if !ok {
			break
		}
		value = object[name]
	}
	return value
}
