package runtime

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Knowledge is what is known when a call is decided.
type Knowledge interface {
	Called() []string
	Facts() *expr.Facts
	// Spent is what the call's budget has used so far.
	Spent(d *Decision) trace.BudgetUsed
	// Sum returns a total with the addend included, or expr.ErrUnknown.
	Sum(d *Decision, addend Addend) (decimal.Decimal, error)
}

// Addend is what a call adds to one total.
type Addend struct {
	Total  *contract.Total
	Key    string
	Amount decimal.Decimal
}

// Decision is Decide's answer, with its grounds.
type Decision struct {
	Call *Call
	Tool *workspace.Tool // nil if it is unknown
	Now  time.Time

	Effect     policy.Effect
	Stage      Stage // the one that refused, else the last
	Code       Code  // OK unless the effect is Deny
	Message    string
	Suggestion string
	Policies   []string       // the ids of the policies, or the rule, that decided
	Rule       *contract.Rule // the rule that refused
	Err        error          // an expression or a policy errored; for developers, not for the model

	// Doubt names the first check that read something masked or not recorded,
	// which happens only in replay. If no later check refused the call for
	// certain, it is Inconclusive: denied, with no code.
	Doubt        string
	Inconclusive bool

	Arguments jsonvalue.Object  // with defaults and cleaned paths
	RequestID string            // beside the arguments, or among them
	Spent     *trace.BudgetUsed // nil if the agent has no budget
	Addends   []Addend
	Totals    jsonvalue.Object // each total's sum, this call included
	Request   *policy.Request  // nil unless the policy stage ran

	ws       *workspace.Workspace
	scope    *expr.Scope
	masked   jsonvalue.Places
	parsed   bool                    // the arguments are a JSON object
	problems []*schema.ArgumentError // found early, and reported at the schema stage
	hash     string
	masks    *argumentMasks
}

// Denied reports whether the call may not run.
func (d *Decision) Denied() bool { return d.Effect == policy.Deny }

// Verdict is allow, confirm or deny.
func (d *Decision) Verdict() string {
	switch d.Effect {
	case policy.Allow:
		return "allow"
	case policy.Confirm:
		return "confirm"
	}
	return "deny"
}

// Mock returns the first mock that matches a call that was not denied, or nil.
func (d *Decision) Mock() *contract.Mock { return matchingMock(d.Tool.Contract, d.scope) }

// prepare parses the arguments, once, and does the work of the schema stage.
func (d *Decision) prepare() {
	d.RequestID = d.Call.RequestID
	arguments, err := parseArguments(d.Call.Arguments)
	if err != nil {
		d.problems = []*schema.ArgumentError{{Fix: "Send the arguments as one JSON object: " + err.Error() + "."}}
		return
	}
	d.Arguments, d.parsed = arguments, true
	d.masked = jsonvalue.FindDotted(arguments, d.Call.Masked)
	if d.problems = d.Tool.Prepare(arguments, d.masked); d.problems != nil || !d.Tool.Idempotent {
		return
	}
	// The model's own id outranks the one beside it, which may be new on every retry.
	switch id := arguments["request_id"].(type) {
	case string:
		d.RequestID = cmp.Or(id, d.RequestID)
	case jsonvalue.Number:
		d.RequestID = string(jsonvalue.Canonical(id))
	}
	if d.RequestID == "" {
		d.problems = []*schema.ArgumentError{{Fix: "Add a request_id: any new text, and the same again if you retry this call."}}
	}
}

func parseArguments(text jsonvalue.Raw) (jsonvalue.Object, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return jsonvalue.Object{}, nil
	}
	value, err := jsonvalue.Parse(text)
	object, ok := value.(jsonvalue.Object)
	switch {
	case err != nil:
		return nil, err
	case value == nil:
		return jsonvalue.Object{}, nil
	case !ok:
		return nil, errors.New("their type is " + jsonvalue.TypeName(value))
	}
	return object, nil
}

// Fingerprint is the same for calls of one tool with equal arguments.
func (d *Decision) Fingerprint() string {
	if d.hash == "" {
		d.hash = digest(d.Call.Tool, string(jsonvalue.Canonical(d.Arguments)))
	}
	return d.hash
}

// askedBy reports whether a policy is one of those that ask for confirmation.
func (d *Decision) askedBy(p *policy.Policy) bool {
	return p.Confirm && slices.Contains(d.Policies, p.ID)
}
