package dogwood

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// JSON is the text of a JSON value.
type JSON = jsontext.Value

// Caller is who makes a call: its Agent, User, Tenant and Roles. It must never come from the model.
type Caller = decide.Caller

// Call is a request to run a tool.
type Call struct {
	Caller    Caller
	Tool      string
	Arguments JSON   // as the model wrote them
	SessionID string // names the conversation, whose facts and totals the rules read
	TraceID   string // groups the calls made for one user request; a new id is made if it is empty
	RequestID string // an idempotency key
	Tags      map[string]string
}

func (c Call) forEngine() *decide.Call {
	return &decide.Call{Caller: c.Caller, Tool: c.Tool, Arguments: c.Arguments, SessionID: c.SessionID, TraceID: c.TraceID, RequestID: c.RequestID, Tags: c.Tags}
}

// Effect is Deny, Confirm or Allow. Its zero value is Deny.
type Effect = policy.Effect

// The effects.
const (
	Deny    = policy.Deny
	Confirm = policy.Confirm
	Allow   = policy.Allow
)

// Decision is the verdict of the rules on a call.
type Decision struct {
	Effect   Effect
	Code     string   // OK unless the call is denied
	Message  string   // for the model
	Policies []string // the ids of the policies, or the rule, that decided
}

// Answer is how a call ended.
type Answer struct {
	Code       string // OK, or why there is no result
	Message    string // for the model: a refusal, or with OK any notices about the result
	Result     JSON   // masked and truncated
	Retryable  bool
	TraceID    string
	CallID     string
	ApprovalID string // with CONFIRMATION_REQUIRED, the approval that the call waits for

	Run        bool // true if Authorize allows you to run the tool
	Parameters JSON // the arguments to run the tool with, when Run is true
}

func answerOf(a *runtime.Answer) Answer {
	return Answer{string(a.Code), a.Message, a.Result, a.Retryable, a.TraceID, a.CallID, a.ApprovalID, a.Run, a.Parameters}
}
