package runtime

import (
	"context"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Call is a request to run a tool.
type Call struct {
	Caller    Caller
	Tool      string
	Version   string        // if given, it must be the one served
	Arguments jsonvalue.Raw // as the model wrote them; empty means none

	SessionID   string // empty: the one that the agent and the user share
	TraceID     string // empty: a new one
	RequestID   string
	Traceparent string
	Tags        map[string]string
	Progress    Progress // nil: the caller wants none
	// Abort, if set, is all that can cancel a write or exec call once it has begun.
	// It is for callers whose going away says nothing of what they want.
	Abort context.Context

	// These are for tests and replay, and no front end sets them.
	ForceVersion bool             // use Version even if another is served
	Vars         jsonvalue.Object // in place of the workspace's
	Masked       []string         // arguments that hold a mask
	MaskedTags   []string         // tags that do, in their names or values
	Undated      bool             // its time was not recorded
}

// Answer is how a call ended, as the caller is told.
type Answer struct {
	Code Code
	// Message is for the model: a refusal, or with OK any notices about the result.
	Message    string
	Suggestion string // another way to the goal; Message includes it if there is room
	Retryable  bool   // the same call may work later
	RetryAfter time.Duration
	ErrorType  string

	Result    jsonvalue.Raw
	Content   jsonvalue.Raw // an MCP tool's parts, as in Reply
	Truncated bool

	TraceID    string
	CallID     string
	ApprovalID string
	Approval   *Approval // the one that the call waits for

	// Run tells the caller of Authorize to run the tool with Parameters.
	Run        bool
	Parameters jsonvalue.Raw

	Decision *Decision // never nil
	Err      error     // why the output stage withheld the result; for developers, not for the model
}

// sessionOf names a call's session. Leaving the id out must not give a clean one.
func sessionOf(caller Caller, id string) string {
	if id == "" {
		return "default:" + caller.Agent
	}
	return id
}

func resolve(ws *workspace.Workspace, caller Caller, name, session string) *workspace.Tool {
	return ws.Resolve(caller.Agent, name, caller.Tenant+"\x00"+caller.User+"\x00"+sessionOf(caller, session))
}

// Tools returns what a caller is shown: the versions that it is served, less
// those that its roles exclude or that no permit can match.
func Tools(ws *workspace.Workspace, caller Caller, sessionID string) []*contract.Contract {
	var shown []*contract.Contract
	for i, version := range ws.Tools {
		if i > 0 && ws.Tools[i-1].Name == version.Name {
			continue
		}
		if tool := resolve(ws, caller, version.Name, sessionID); tool != nil && tool.Allows(caller.Roles) && tool.Policy.MayPermit(caller.Agent) {
			shown = append(shown, tool.Contract)
		}
	}
	return shown
}

// Mock returns the first of the tool's mocks that matches the call, or nil.
func (i *Invocation) Mock() *contract.Mock { return matchingMock(i.Tool, i.scope) }

func matchingMock(tool *contract.Contract, scope *expr.Scope) *contract.Mock {
	for _, mock := range tool.Mocks {
		if matches, err := mock.When.Holds(scope); err == nil && matches {
			return mock
		}
	}
	return nil
}

// MockReply turns a mock into what a backend would return.
func MockReply(mock *contract.Mock) (Reply, error) {
	if mock.Result == nil {
		return Reply{}, &ToolError{Reach: Refused, Type: UnknownError, Message: mock.Error}
	}
	return Reply{Result: mock.Result}, nil
}
