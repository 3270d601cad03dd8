package regress

import (
	"context"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// questionTools is a backend that answers from a question's own history and mocks, and passes other calls on to the
// embedded Backend.
type questionTools struct {
	runtime.Backend
	mocks []Mock
	next  *contract.Mock // the answer to the history call that is being made, if it has one
}

// Call implements runtime.Backend.
func (b *questionTools) Call(ctx context.Context, call *runtime.Invocation) (runtime.Reply, error) {
	if b.next != nil {
		return runtime.MockReply(b.next)
	}
	made := Call{Tool: call.Tool.Name, written: call.Arguments}
	if at := slices.IndexFunc(b.mocks, func(m Mock) bool { return m.describes(made) }); at >= 0 {
		return runtime.MockReply(b.mocks[at].Answer)
	}
	return b.Backend.Call(ctx, call)
}

// playHistory runs the calls of the question's history through the engine. The session's state and the model's
// messages are then what they would be after a real conversation.
func (c *conversation) playHistory(ctx context.Context) error {
	for i, earlier := range c.question.History {
		message := earlier.Message
		if message.Reply == nil {
			c.traceID = fmt.Sprintf("history-%d", i+1)
		} else {
			c.tools.next = earlier.Answer
			for _, call := range message.Reply.Calls {
				answer, err := c.run(ctx, c.callOf(call.Tool, jsonvalue.Raw(call.Arguments)), decide.Options{}, Approval{})
				if err != nil {
					return err
				}
				message.Results = []llm.Result{resultForModel(answer)}
			}
		}
		c.request.History = append(c.request.History, message)
	}
	c.tools.next = nil
	return nil
}
