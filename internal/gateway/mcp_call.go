package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// metaPrefix marks Dogwood's keys in _meta.
const metaPrefix = "dogwood/"

func (m *mcpServer) callTool(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	from, err := senderOf(ctx, request.Session, request.Extra)
	if err != nil {
		return nil, err
	}
	call := &decide.Call{Tool: ctx.Value(toolNameKey{}).(string), Arguments: jsonvalue.Raw(request.Params.Arguments)}
	if call.Tool == "" {
		return nil, invalidParams(errors.New("name is missing"))
	}
	if err := from.complete(call, request.Params.Meta); err != nil {
		return nil, err
	}
	progress, finish := relayProgress(ctx, request)
	defer finish()
	call.Progress = progress
	answer := m.Observer.Run(ctx, m.Engine, call)
	if question := questionFor(request, answer); question != nil {
		action, asked := m.ask(ctx, request, answer.Approval, question)
		if !asked {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{questionKey: question}, RequestState: answer.ApprovalID}, nil
		}
		answer = m.obey(ctx, call, answer, action)
	}
	m.logCall(answer)
	if answer.Code == decide.UnknownTool {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: answer.Message}
	}
	result, err := toolResult(answer)
	if err != nil {
		return nil, m.rpcFailure(err)
	}
	return result, nil
}

// complete fills in a call from _meta, whose keys may have the prefix or not.
func (s sender) complete(call *decide.Call, meta mcp.Meta) error {
	var err error
	for _, f := range []field{
		{"session_id", &call.SessionID}, {"trace_id", &call.TraceID}, {"request_id", &call.RequestID},
		{"tool_version", &call.Version}, {"context_tags", &call.Tags}, {"traceparent", &call.Traceparent},
	} {
		value, ok := meta[metaPrefix+f.name]
		if !ok {
			value, ok = meta[f.name]
		}
		if ok {
			raw, encodeErr := json.Marshal(value)
			err = cmp.Or(err, encodeErr, f.decode(raw))
		}
	}
	if err = cmp.Or(err, completeCall(call, s.Identity, s.header)); err != nil {
		return invalidParams(err)
	}
	call.SessionID = cmp.Or(call.SessionID, s.connection)
	return nil
}

func invalidParams(cause error) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: invalid(cause).Error()}
}

// toolResult words an answer for a model, which reads content and never _meta.
func toolResult(a *runtime.Answer) (*mcp.CallToolResult, error) {
	result := &mcp.CallToolResult{IsError: a.Code != decide.OK, Meta: mcp.Meta{
		metaPrefix + "code": a.Code, metaPrefix + "trace_id": a.TraceID, metaPrefix + "call_id": a.CallID,
		metaPrefix + "retryable": a.Retryable, metaPrefix + "truncated": a.Truncated,
	}}
	if a.RetryAfter > 0 {
		result.Meta[metaPrefix+"retry_after_ms"] = roundUp(a.RetryAfter, time.Millisecond)
	}
	if a.ErrorType != "" {
		result.Meta[metaPrefix+"error_type"] = a.ErrorType
	}
	if a.ApprovalID != "" {
		result.Meta[metaPrefix+"approval_id"] = a.ApprovalID
	}
	if !result.IsError {
		if err := addOutput(result, a); err != nil {
			return nil, fmt.Errorf("read the output of call %s: %w", a.CallID, err)
		}
	}
	if a.Message != "" {
		result.Content = append(result.Content, &mcp.TextContent{Text: a.Message})
	}
	return result, nil
}

func addOutput(result *mcp.CallToolResult, a *runtime.Answer) error {
	text := string(a.Result)
	if a.Result.Kind() == '"' {
		if err := json.Unmarshal(a.Result, &text); err != nil {
			return err
		}
	}
	// A client that was shown an outputSchema insists on structured content, also
	// when the tool wrote its object as text.
	if object := jsonvalue.Raw(text); a.Result.Kind() == '{' || a.Decision.Tool.ShowsOutput() && object.Kind() == '{' && object.IsValid() {
		result.StructuredContent = object
	}
	var parts []jsonvalue.Raw
	if len(a.Content) > 0 {
		if err := json.Unmarshal(a.Content, &parts); err != nil {
			return err
		}
	}
	for _, part := range parts {
		result.Content = append(result.Content, rawPart{json: part})
	}
	if len(parts) == 0 {
		result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
	}
	return nil
}

// rawPart passes an upstream's part on as the output stage left it. The SDK's
// own types would round numbers, and drop fields that they do not know.
type rawPart struct {
	mcp.Content
	json jsonvalue.Raw
}

func (p rawPart) MarshalJSON() ([]byte, error) { return p.json, nil }
