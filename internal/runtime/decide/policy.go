package decide

import (
	"fmt"
	"maps"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

func (j *judge) checkPolicy() bool {
	j.Stage = StagePolicy
	caller, context := j.Call.Caller, j.Arguments
	reads := j.Tool.Policy.Reads(caller.Agent)
	if len(j.derived) > 0 || j.Totals != nil {
		// The contract's values are laid over the arguments, never the other way round.
		context = make(jsonvalue.Object, len(j.Arguments)+len(j.derived)+1)
		maps.Copy(context, j.Arguments)
		maps.Copy(context, j.derived)
		context[contract.TotalsName] = j.Totals
	}
	if through, unknown := j.unknownToPolicies(context, reads); unknown != "" {
		return j.failed("a policy, through "+through+",", unknown, PolicyDenied, "")
	}
	j.Request = &policy.Request{
		Agent: caller.Agent, User: caller.User, Tenant: caller.Tenant, Roles: caller.Roles,
		Called: j.Variables.Called, Tags: j.Call.Tags, Now: j.Now, Context: context, Vars: j.Options.Vars,
	}
	result := j.Tool.Policy.Decide(j.Request)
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
		return j.refusePolicy(result)
	}
	if j.Effect, j.Code = result.Effect, OK; result.Effect == policy.Confirm {
		j.Message = reasons(result.Policies)
	}
	return true
}

// unknownToPolicies finds something that the policies read and that is not known.
func (j *judge) unknownToPolicies(context jsonvalue.Object, reads [][]string) (through string, why jsonvalue.Unknown) {
	agent, lacking := j.Call.Caller.Agent, j.Options.Unknown
	for _, path := range reads {
		if lacking.Under("args").Touches(path) {
			why = jsonvalue.Masked
		}
		for _, unknown := range jsonvalue.Unknowns(jsonvalue.ValueAt(context, path)) {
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
