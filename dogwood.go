// Package dogwood puts a workspace's rules between an agent and its tools, inside a Go
// program. It is the engine that `dogwood serve` runs, so it gives the same verdicts.
package dogwood

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Workspace is a folder of contracts, policies and settings, compiled.
type Workspace struct{ loaded *workspace.Workspace }

// Load reads a workspace. The error lists every problem, with its file and line.
func Load(files fs.FS) (*Workspace, error) {
	ws, problems := workspace.LoadFS(files, ".", nil)
	if err := append(problems, ws.Edited()...).Err(); err != nil {
		return nil, err
	}
	if ws.Empty() {
		return nil, errors.New("there are no contracts or policies at the top of these files; for an embed.FS, use fs.Sub")
	}
	return &Workspace{ws}, nil
}

// Engine decides and runs calls. It is safe for concurrent use.
type Engine struct{ engine *runtime.Engine }

// New makes an engine. It starts nothing.
func New(ws *Workspace, options Options) *Engine {
	return &Engine{runtime.New(ws.loaded, options.forEngine())}
}

// Tool describes a tool to a model.
type Tool struct {
	Name, Version, Description string
	InputSchema                JSON
}

// Tools returns the tools to show a caller's model in a session.
func (e *Engine) Tools(caller Caller, sessionID string) (tools []Tool) {
	for _, tool := range decide.Tools(e.engine.Workspace(), caller, sessionID) {
		tools = append(tools, Tool{tool.Name, tool.Version.String(), tool.Description, tool.Input.Node.JSON()})
	}
	return tools
}

// Decide returns the verdict that a call would get now. It does not run the call, change any state or write a record.
func (e *Engine) Decide(ctx context.Context, call Call) (Decision, error) {
	d, err := e.engine.Decide(ctx, call.forEngine())
	if err != nil {
		return Decision{}, fmt.Errorf("read the state: %w", err)
	}
	return Decision{Effect: d.Effect, Code: string(d.Code), Message: d.Message, Policies: d.Policies}, nil
}

// Run decides a call and, if it may run, runs it on the backend.
func (e *Engine) Run(ctx context.Context, call Call) Answer {
	return answerOf(e.engine.Run(ctx, call.forEngine()))
}

// Authorize is Run for a tool that you run yourself. If the answer has Run set, run the tool
// with its Parameters and call Complete within the tool's time-out. Any other answer is final.
func (e *Engine) Authorize(ctx context.Context, call Call) Answer {
	return answerOf(e.engine.Authorize(ctx, call.forEngine()))
}

// ErrNotWaiting means that Complete was given a call that has ended or timed out, or is another caller's.
var ErrNotWaiting = errors.New("no such call is waiting for its result")

// Complete reports the outcome of a call that Authorize allowed. Pass the result or the failure as a Backend would return it.
// The answer is the one that Run would have given.
func (e *Engine) Complete(ctx context.Context, caller Caller, callID string, result JSON, failure error) (Answer, error) {
	answer, waiting := e.engine.Complete(ctx, caller, callID, runtime.Reply{Result: result}, toolError(failure))
	if !waiting {
		return Answer{}, ErrNotWaiting
	}
	return answerOf(answer), nil
}

// AnswerApproval approves or rejects a waiting call. Your program vouches that the named
// person may do so. The model is told the reason for a rejection.
func (e *Engine) AnswerApproval(ctx context.Context, id, person string, approve bool, reason string) error {
	_, err := e.engine.AnswerApproval(ctx, runtime.Approver{User: person, Local: true}, id, approve, reason)
	return err
}
