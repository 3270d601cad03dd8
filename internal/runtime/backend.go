package runtime

import (
	"context"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
)

// Backend runs tools.
type Backend interface {
	// Available returns nil if the tool can be called now. Otherwise it returns the reason, which is shown to the model and so
	// must contain no address. A *ToolError that is not Transient means that waiting will not help. Available does not block.
	Available(tool *contract.Contract) error
	// Call makes one attempt and returns once ctx is done. The engine retries.
	// An error that is not a *ToolError counts as Lost.
	Call(ctx context.Context, call *Invocation) (Reply, error)
}

// Invocation is a call that passed every check.
type Invocation struct {
	Tool           *contract.Contract
	Arguments      jsonvalue.Object // with defaults and cleaned paths; not to be changed
	Caller         decide.Caller
	Sent           jsonvalue.Raw // the arguments as the model wrote them
	TraceID        string
	CallID         string
	Traceparent    string // W3C; "" if the front end has none
	IdempotencyKey string // "" without a request id
	// Extend restarts the time-out, up to the tool's max_timeout. It may be nil. It is safe to call after the call has ended.
	Extend func()

	decision *decide.Decision
}

// Reply is what a tool answered.
type Reply struct {
	// Result is JSON; text is a JSON string. For an MCP tool it is the structured
	// content, else the text parts joined by newlines.
	Result jsonvalue.Raw
	// Content is an MCP tool's list of content parts. It is set only if they hold more than Result does.
	Content jsonvalue.Raw
	Meta    jsonvalue.Raw // an MCP result's _meta, which is for the client and not for its model
}

// Reach is how far a failed call got.
type Reach int

// The values of Reach. A call's reservation is released only after NotReached or Refused.
const (
	Lost       Reach = iota // sent, with no usable answer
	Failed                  // the tool answered that it broke, perhaps after acting
	Errored                 // the tool answered with an error of its own, which does not say whether it acted
	Refused                 // the tool answered that it did not act
	NotReached              // nothing was sent
)

// Values of error_type.
const (
	ParamInvalid    = "param_invalid"
	ToolRateLimited = "rate_limited"
	ToolPermission  = "permission"
	ServiceDown     = "service_down"
	UnknownError    = "unknown"
)

// ToolError is a failed attempt.
type ToolError struct {
	Reach      Reach
	Type       string // an error_type
	Message    string // for the model, after the output stage; it holds no address
	Transient  bool   // the same call may work later
	RetryAfter time.Duration
	// Detail is JSON that came with the message.
	// It is never shown, but its sensitive values are hidden wherever the message repeats them.
	Detail string
	// Unshown is the tool's own error text, if Message leaves it out. Only refused_when reads it.
	Unshown string
	// Meta is the _meta of an MCP result that is an error.
	Meta jsonvalue.Raw

	byContract bool // Reach is Refused because of the contract's refused_when, and not because the tool said so
}

func (e *ToolError) Error() string { return e.Message }

// unsendable reports whether the call's arguments could not be put into a request, or its caller could not get a token.
// Both are the caller's fault, and say nothing about the tool's health.
func (e *ToolError) unsendable() bool {
	return e.Reach == NotReached && (e.Type == ParamInvalid || e.Type == ToolPermission)
}

// Decision returns the decision that allowed the call.
func (i *Invocation) Decision() *decide.Decision { return i.decision }

// Mock returns the first of the tool's mocks that matches the call, or nil.
func (i *Invocation) Mock() *contract.Mock {
	if i.decision.Tool == nil {
		return nil
	}
	return decide.Mock(i.decision)
}

// MockReply turns a mock into what a backend would return.
func MockReply(mock *contract.Mock) (Reply, error) {
	if mock.Refused {
		return Reply{}, &ToolError{Reach: Refused, Type: UnknownError, Message: mock.Error}
	}
	if mock.Result == nil {
		return Reply{}, &ToolError{Reach: Errored, Type: UnknownError, Message: mock.Error}
	}
	return Reply{Result: mock.Result}, nil
}

func (e *ToolError) ending() trace.Ending {
	switch e.Reach {
	case NotReached:
		return trace.NotReached
	case Refused:
		return trace.Declined
	}
	return trace.MayHaveActed
}
