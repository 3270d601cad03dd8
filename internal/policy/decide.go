package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// Request is one call of a program's tool.
type Request struct {
	Agent, User, Tenant string
	Roles, Called       []string
	Labels              []string
	Tags                map[string]string
	Now                 time.Time

	// Context fits the tool's type wherever Reads points. Null is absent.
	Context jsonvalue.Object

	// Vars replace the environment's, whose types they must have; nil keeps those.
	Vars jsonvalue.Object
}

// Effect is what the policies decide.
type Effect int

// The effects, from the strictest.
const (
	Deny Effect = iota
	Confirm
	Allow
)

// Result is a decision with its grounds.
type Result struct {
	Effect Effect

	// Policies lists the policies that decided, in file order. They are the forbids that deny or ask for
	// confirmation, or else the permits. The list is empty when a call is denied because no permit matched.
	Policies []*Policy

	// Err says that Policies could not be evaluated, which denies the call. It
	// quotes none of the call's values.
	Err error

	// Invalid is a value that a policy reads and Cedar cannot hold, which denies the call.
	Invalid *InvalidValue
}

// InvalidValue is a value of a call that has no exact Cedar form.
type InvalidValue struct {
	Path string // such as tags[1] or order.total
	Want string // such as "a number with at most four decimal places"
}

var errBroken = errors.New("the policies have errors and were not loaded")

// Decide answers as cedar.Authorize would over the whole set, except that a
// policy which errors denies the call, and that @confirm softens a forbid.
func (p *Program) Decide(r *Request) Result {
	if p.compiler.broken {
		return Result{Err: errBroken}
	}
	plan := p.plan(r.Agent)
	if plan.fixed != nil {
		return *plan.fixed
	}
	known, request, refusal := p.prepare(plan, r)
	if refusal != nil {
		return *refusal
	}
	_, outcome := cedar.Authorize(plan, known, request)
	if len(outcome.Errors) > 0 {
		return plan.failure(outcome.Errors)
	}
	matched := make([]*Policy, 0, len(outcome.Reasons)+1)
	reasons := outcome.Reasons // They are in the order of the rules.
	for _, rule := range plan.rules {
		if rule.Body.Op == OpValue {
			matched = append(matched, rule.Policy)
		} else if len(reasons) > 0 && string(reasons[0].PolicyID) == rule.Policy.ID {
			matched, reasons = append(matched, rule.Policy), reasons[1:]
		}
	}
	return combine(matched)
}

// combine decides from the policies that match.
func combine(matched []*Policy) Result {
	permitted := slices.ContainsFunc(matched, func(p *Policy) bool { return p.Effect() == Allow })
	effect := Allow
	for _, p := range matched {
		effect = min(effect, p.Effect())
	}
	if !permitted && effect != Deny {
		return Result{Effect: Deny}
	}
	overruled := func(p *Policy) bool { return p.Effect() != effect }
	if slices.ContainsFunc(matched, overruled) {
		matched = slices.DeleteFunc(slices.Clone(matched), overruled)
	}
	return Result{Effect: effect, Policies: slices.Clip(matched)}
}

func (p *Policy) Effect() Effect {
	switch {
	case !p.Forbid:
		return Allow
	case p.Confirm:
		return Confirm
	}
	return Deny
}

// failure rewords cedar-go's errors, because they quote the operands, which may be sensitive.
func (p *plan) failure(failures []cedar.DiagnosticError) Result {
	var result Result
	for _, policy := range p.policies {
		if slices.ContainsFunc(failures, func(f cedar.DiagnosticError) bool { return string(f.PolicyID) == policy.ID }) {
			result.Policies = append(result.Policies, policy)
		}
	}
	cause := "a calculation went out of range"
	if strings.Contains(failures[0].Message, "does not have") {
		cause = "a value that it reads is missing"
	}
	result.Err = fmt.Errorf("policy %s could not be evaluated: %s", failures[0].PolicyID, cause)
	return result
}

// entities holds the only two entities that a checked policy can look into.
type entities struct{ principal, resource types.Entity }

// Get implements types.EntityGetter.
func (e *entities) Get(uid types.EntityUID) (types.Entity, bool) {
	if uid == e.principal.UID {
		return e.principal, true
	}
	return e.resource, uid == e.resource.UID
}

// prepare converts as much of a call as the plan reads, or says why it cannot.
func (p *Program) prepare(plan *plan, r *Request) (*entities, cedar.Request, *Result) {
	agent := types.NewEntityUID(AgentEntity, types.String(r.Agent))
	known := &entities{principal: types.Entity{UID: agent}, resource: p.resource}
	request := cedar.Request{Principal: agent, Action: InvokeTool, Resource: p.resource.UID}

	var bad *badValue
	if request.Context, bad = plan.needs.context.record(r.Context, p.tool.contextType()); bad != nil {
		if !bad.missing {
			return nil, request, &Result{Invalid: &InvalidValue{Path: schema.PathName(bad.steps), Want: bad.want}}
		}
		return nil, request, &Result{
			Policies: plan.readers(func(n *needs) bool { return n.context.mentions(bad.steps) }),
			Err:      fmt.Errorf("context.%s is missing, and a policy reads it", schema.PathName(bad.steps)),
		}
	}
	if known.principal.Attributes, bad = p.principal(plan, r); bad != nil {
		return nil, request, &Result{
			Policies: plan.readers(func(n *needs) bool { return n.principal.mentions(bad.steps) }),
			Err:      fmt.Errorf("%s must be %s, as in the workspace's vars", schema.PathName(bad.steps), bad.want),
		}
	}
	if plan.needs.tags && len(r.Tags) > 0 {
		tags := make(types.RecordMap, len(r.Tags))
		for name, value := range r.Tags {
			tags[types.String(name)] = types.String(value)
		}
		known.principal.Tags = types.NewRecord(tags)
	}
	return known, request, nil
}

// readers returns the policies whose needs pass a test.
func (p *plan) readers(test func(*needs) bool) []*Policy {
	var found []*Policy
	for _, r := range p.rules {
		var n needs
		if n.add(r.Body); test(&n) {
			found = append(found, r.Policy)
		}
	}
	return found
}

// String is deny, confirm or allow.
func (e Effect) String() string { return [...]string{"deny", "confirm", "allow"}[e] }
