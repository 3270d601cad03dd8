// Package regress puts a set of questions to a model, runs its calls through the
// engine with the tools mocked, and compares the path taken with the one expected.
package regress

import (
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Dir is the workspace's folder of questions, cassettes and the baseline.
const Dir = "questions"

// Question is one conversation, which starts from empty state.
type Question struct {
	ID    string
	Pos   source.Position
	Turns []string
	Tags  []string
	Setting
	Expect Expect

	recorded *recordedTrace // nil unless the question was made from a trace
}

// Setting is what a question can take from its file's defaults.
type Setting struct {
	Caller      decide.Caller
	ContextTags map[string]string
	System      string
	Now         time.Time // if zero, the time when the question is asked or was recorded
	Given       session.Given
	History     []Earlier
	Mocks       []Mock // tried before the contracts' mocks
	Approval    Approval
	StopAfter   int // judge after this many model steps of the last turn, with no answer needed; 0: never
}

// Earlier is a message from before the question. If it has a call, the call is run but is not checked against Expect.
type Earlier struct {
	llm.Message
	Answer *contract.Mock // what its call returns; if nil, a mock answers
}

// Mock answers the calls that its pattern describes.
type Mock struct {
	Pattern
	Answer *contract.Mock
}

// Approval is what the person says to each call that waits for one.
type Approval struct {
	Reject bool
	Reason string
}

// How the expected calls must be arranged among those made.
const (
	InOrder  = "in_order"
	Exact    = "exact"
	AnyOrder = "any"
)

// Expect is what a question checks.
type Expect struct {
	Calls    []Pattern // nil accepts any calls, and an empty list accepts none
	Order    string
	Never    []Pattern // not even tried
	NeverOK  []Pattern // refused if tried
	MaxCalls *int

	AnswerContains, AnswerLacks []string

	ByTurn []Expect // the expectations of each turn; nil if no turn has any
}

// allCalls returns the calls that the question expects, followed by the calls of other tools that its turns expect.
func (e Expect) allCalls() []Pattern {
	calls := slices.Clone(e.Calls)
	for _, turn := range e.ByTurn {
		for _, p := range turn.Calls {
			if !slices.ContainsFunc(e.Calls, func(other Pattern) bool { return other.Tool == p.Tool }) {
				calls = append(calls, p)
			}
		}
	}
	return calls
}

// A pattern's code can be one of these, or one of the engine's codes.
const (
	anyRefusal = "deny"
	anyCode    = "any"
)

// Pattern describes a call.
type Pattern struct {
	Tool string        `json:"tool"`
	Args jsonvalue.Raw `json:"args,omitzero"`
	Code string        `json:"code,omitzero"` // empty: the call is not refused

	args map[string]matcher // the compiled form of Args
}

// Call is a call that was made, and how it ended.
type Call struct {
	Tool    string        `json:"tool"`
	Args    jsonvalue.Raw `json:"args"` // masked; a string if the model's text is not a JSON object
	Code    decide.Code   `json:"code"`
	Message string        `json:"message,omitzero"`
	Step    int           `json:"step"` // parallel calls share one

	written   any // the arguments as the model sent them
	effective any // with defaults and cleaned paths; nil if the call did not get that far

	masked []string // the paths in written whose values are not known
}

// Refused reports whether the rules or a person stopped the call.
func (c Call) Refused() bool { return c.Code.FromDecide() || c.Code == decide.ConfirmationRejected }
