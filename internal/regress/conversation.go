package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/regress/llm"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/state"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// sessionID is the same on every run, so that a rollout always serves the same version.
const sessionID = "regress"

// replier gives a model's next step, live or from a cassette.
type replier func(context.Context, *llm.Request) (*llm.Reply, error)

// conversation is the function-calling loop of one question. Its calls go to an engine that starts with empty state.
type conversation struct {
	question *Question
	engine   *runtime.Engine
	tools    *questionTools
	session  string
	traceID  string
	request  llm.Request
	attempt
}

// converse runs a question once, with the clock stopped at now.
func converse(ctx context.Context, ws *workspace.Workspace, q *Question, now time.Time, maxSteps int, next replier) (*attempt, error) {
	c := &conversation{question: q, session: sessionID, tools: &questionTools{Backend: upstream.Mocks{}, mocks: q.Mocks}}
	if q.recorded != nil {
		c.tools.Backend, c.session = q.recorded.backend(), q.recorded.session
	}
	clock := func() time.Time { return now }
	c.engine = runtime.New(ws, runtime.Options{Store: state.NewMemory(clock), Backend: c.tools, Now: clock, Unguarded: true})
	c.request = llm.Request{System: q.System, Tools: decide.Tools(ws, q.Caller, c.session)}
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	if err := c.playHistory(ctx); err != nil {
		return nil, err
	}
	for i, turn := range q.Turns {
		c.traceID = fmt.Sprintf("turn-%d", i+1)
		c.request.Messages = append(c.request.Messages, llm.Message{User: turn})
		stopAfter := 0
		if i == len(q.Turns)-1 { // Stopping in an earlier turn would leave the later ones unasked.
			stopAfter = q.StopAfter
		}
		before := len(c.calls)
		answered, err := c.turn(ctx, maxSteps, stopAfter, next)
		c.turns = append(c.turns, &attempt{calls: c.calls[before:], answer: c.answer, stopped: c.stopped})
		if changed, ok := errors.AsType[staleError](err); ok {
			c.stale = string(changed)
		} else if err != nil {
			return nil, err
		}
		if !answered {
			break
		}
	}
	return &c.attempt, ctx.Err()
}

// turn lets the model work on the last user turn, and reports whether it answered.
func (c *conversation) turn(ctx context.Context, maxSteps, stopAfter int, next replier) (bool, error) {
	for step := range maxSteps {
		reply, err := next(ctx, &c.request)
		if err != nil {
			return false, err
		}
		c.add(Usage{Steps: 1, InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens, LatencyMS: reply.LatencyMS})
		record := trace.Record{SessionID: c.session, TraceID: c.traceID, InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens}
		if err := c.engine.Step(ctx, c.question.Caller, record); err != nil {
			return false, err
		}
		if c.answer = reply.Text; reply.CutOff {
			// Its last call may be half written, so none is run.
			c.unfinished = "the reply was cut off at the model's max_tokens"
			return false, nil
		}
		if step == 0 && len(reply.Calls) == 0 && strings.TrimSpace(reply.Text) == "" {
			// Some servers drop a call that they cannot parse, which must not pass for a choice of no tool.
			c.unfinished = "the reply is empty"
			return false, nil
		}
		message := llm.Message{Reply: reply}
		for _, call := range reply.Calls {
			answer, err := c.run(ctx, c.callOf(call.Tool, jsonvalue.Raw(call.Arguments)), decide.Options{}, c.question.Approval)
			if err != nil {
				return false, err
			}
			c.calls = append(c.calls, newCall(call, answer, c.Steps))
			message.Results = append(message.Results, resultForModel(answer))
		}
		if c.request.Messages = append(c.request.Messages, message); len(reply.Calls) == 0 {
			return true, nil
		}
		if c.stopped = step+1 == stopAfter; c.stopped {
			return false, nil
		}
	}
	c.unfinished = fmt.Sprintf("there was no answer within the limit of %d model steps", maxSteps)
	return false, nil
}

func (c *conversation) callOf(tool string, arguments jsonvalue.Raw) *decide.Call {
	return &decide.Call{
		Caller: c.question.Caller, Tool: tool, Arguments: arguments, Tags: c.question.ContextTags,
		SessionID: c.session, TraceID: c.traceID,
	}
}

// run makes a call, and answers any approval that it waits for.
func (c *conversation) run(ctx context.Context, call *decide.Call, options decide.Options, person Approval) (*runtime.Answer, error) {
	answer := c.engine.RunWith(ctx, call, options)
	if answer.Code != decide.ConfirmationRequired {
		return answer, nil
	}
	if _, err := c.engine.AnswerApproval(ctx, runtime.Approver{Local: true}, answer.ApprovalID, !person.Reject, person.Reason); err != nil {
		return nil, fmt.Errorf("confirm %s: %w", call.Tool, err)
	}
	return c.engine.RunWith(ctx, call, options), nil
}

func newCall(call llm.Call, answer *runtime.Answer, step int) Call {
	made := Call{Tool: call.Tool, Code: answer.Code, Message: answer.Message, Step: step}
	made.written, _ = arguments(call.Arguments)
	_, made.Args = arguments(string(decide.ShownArguments(answer.Decision)))
	if answer.Decision.Arguments != nil {
		made.effective = answer.Decision.Arguments
	}
	return made
}

// arguments parses a call's arguments. It returns the value that patterns are matched against, and the JSON to show
// in a report. Text that is not an object matches nothing, and is shown as a string.
func arguments(text string) (any, jsonvalue.Raw) {
	value, _ := jsonvalue.Parse([]byte(cmp.Or(strings.TrimSpace(text), "{}")))
	if object, ok := value.(jsonvalue.Object); ok {
		return object, jsonvalue.Encode(object)
	}
	return nil, jsonvalue.Quote(text)
}

// resultForModel returns the text that an MCP client of the gateway would pass to its model.
func resultForModel(answer *runtime.Answer) llm.Result {
	if answer.Code != decide.OK {
		return llm.Result{Text: answer.Message, IsError: true}
	}
	text := textOf(answer.Result)
	if answer.Message != "" {
		text += "\n" + answer.Message
	}
	return llm.Result{Text: cmp.Or(text, `""`)} // Anthropic refuses empty text.
}

// textOf returns what a JSON string holds, and any other JSON as it is written.
func textOf(raw jsonvalue.Raw) string {
	if text, ok := jsonvalue.Unquote(raw); ok {
		return text
	}
	return string(raw)
}
