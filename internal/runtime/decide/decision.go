package decide

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Decision is Decide's answer, with its grounds. Nothing changes it afterwards.
type Decision struct {
	Workspace *workspace.Workspace
	Call      *Call
	Options   Options
	Tool      *workspace.Tool // nil if it is unknown
	Now       time.Time

	Effect     policy.Effect
	Stage      Stage // the one that refused, else the last
	Code       Code  // OK unless the effect is Deny
	Message    string
	Suggestion string
	Policies   []string       // the ids of the policies, or the rule, that decided
	Rule       *contract.Rule // the rule that refused
	Err        error          // an expression or a policy errored; for developers, not for the model

	// Gap is the first check that read a value which a record or the state lacks. Unless a later check refuses the
	// call for certain, the call is refused by that check and Inconclusive is set.
	Gap          *Gap
	Inconclusive bool

	Arguments jsonvalue.Object        // with defaults and cleaned paths; nil if they did not parse
	Masked    output.Arguments        // as they were sent, under the tool's masks
	Problems  []*schema.ArgumentError // what the schema stage finds
	RequestID string                  // from the arguments, or else from the call
	Variables expr.Variables          // what the checks saw, with no mask
	Facts     Facts                   // nil unless the checks ran
	Called    Names
	Labels    Names // empty unless the tool's checks read them
	Brings    []Brought
	Spent     *trace.BudgetUsed // nil if the agent has no budget
	Addends   []Addend
	Totals    jsonvalue.Object  // each total's sum, this call included
	Request   *policy.Request   // the one that decided; nil unless the policy stage ran
	Requests  []*policy.Request // one for each part

	Parts []guard.Part // the parts that policies judge one at a time; set even if no policy reads them
	Part  *guard.Part  // the one that kept the call from being allowed, if any did

	AskedDisk     bool
	RealPaths     map[string]string   // for each path that passes a link, where it leads
	Globs         map[string][]string // for each pattern that was expanded, what it matched
	HasUnexpanded bool                // some pattern was not expanded
	NamesOwnFiles bool

	commandParts []guard.Part // those of Parts that the shell guard found
	ownPart      *guard.Part  // the first of them that names Dogwood's own files
	pastLimit    error        // why the shell guard gave up
}

// Gap is a check that could not be judged.
type Gap struct {
	Check   string // in words: "the rule refund-window"
	Unknown jsonvalue.Unknown

	stage Stage
	code  Code
}

func (g *Gap) Error() string { return g.Check + " cannot be judged: " + g.Unknown.Error() }
func (g *Gap) Unwrap() error { return g.Unknown }

// Addend is what a call adds to one total.
type Addend struct {
	Total  *contract.Total
	Key    string
	Amount decimal.Decimal
}

// Knowledge is what is known when a call is decided.
type Knowledge interface {
	Called(call *Call) Names
	Facts(call *Call) Facts
	Labels(d *Decision) Names
	// Spent is what the call's budget has used so far.
	Spent(d *Decision) trace.BudgetUsed
	// Sum returns a total with the addend included. The error is a jsonvalue.Unknown.
	Sum(d *Decision, addend Addend) (decimal.Decimal, error)
}

// Facts are what a session remembers.
type Facts interface {
	expr.Lookup
	// Masked returns the same facts as people and records may see them.
	Masked() expr.Lookup
	// ReadHidden reports whether any entry that was read holds a value that a mask hides.
	ReadHidden() bool
}

// Fingerprint is the same for calls of one tool with equal arguments.
func Fingerprint(d *Decision) string {
	return Digest(d.Call.Tool, string(jsonvalue.Canonical(d.Arguments)))
}

// Mock returns the first mock that matches a call that was not denied, or nil.
func Mock(d *Decision) *contract.Mock {
	scope := &expr.Scope{Variables: d.Variables}
	for _, mock := range d.Tool.Mocks {
		if matches, err := mock.When.Holds(scope); err == nil && matches {
			return mock
		}
	}
	return nil
}
