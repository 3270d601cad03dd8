package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

func (m *mcpServer) callTool(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	call := &decide.Call{Tool: from.params.text("name"), Arguments: from.params["arguments"]}
	if call.Tool == "" {
		return nil, invalidParams(errors.New("name is missing"))
	}
	if m.Adopted != "" {
		call.Upstream = contract.Upstream{Name: m.Adopted, Tool: call.Tool}
		call.Tool = m.Engine.Workspace().NameOf(m.Adopted, call.Tool)
	}
	return m.run(ctx, from, call, m.wantsTask(ctx, from), toolResult)
}

// resultBuilder turns the engine's answer into an MCP result. refusal is the upstream's own error, if it gave one.
type resultBuilder func(a *runtime.Answer, refusal *upstream.RPCError) (jsonvalue.Object, error)

// run sends a tool call, a resource read or a prompt request through the engine.
func (m *mcpServer) run(ctx context.Context, from *sender, call *decide.Call, asTask bool, buildResult resultBuilder) (jsonvalue.Object, error) {
	if from.resumes() {
		return m.resume(ctx, from)
	}
	meta, err := from.complete(call)
	if err != nil {
		return nil, err
	}
	j, start := m.newJob(ctx, from, m.screenCall(call))
	if asTask {
		j.task = j.id
		if err := m.jobs.keep(j); err != nil {
			start(func(context.Context) (jsonvalue.Object, error) { return nil, err })
			return nil, err
		}
	}
	exchange := &upstream.Exchange{
		Client: j, Connection: from.connection, Capabilities: from.capabilities, Meta: meta, LogLevel: from.level(),
		Progress: from.meta["progressToken"] != nil, AsTask: asTask, Verbatim: m.observing(),
	}
	task := j.describe()
	start(func(ctx context.Context) (jsonvalue.Object, error) {
		ctx = upstream.WithExchange(ctx, exchange)
		answer, question := m.confirm(ctx, from, j, call, m.Observer.Run(ctx, m.Engine, call))
		if question != nil {
			return question, nil
		}
		m.logCall(answer)
		return j.outcome(answer, exchange, buildResult)
	})
	if asTask {
		go m.forwardTaskNotices(from, j)
		return jsonvalue.Object{"task": task}, nil
	}
	return m.awaitJob(ctx, from, j)
}

// codeVisitURL is the MCP error code that tells a client to send its user to a URL and then call again.
const codeVisitURL = -32042

func (j *job) outcome(a *runtime.Answer, exchange *upstream.Exchange, buildResult resultBuilder) (jsonvalue.Object, error) {
	switch refusal := exchange.Err; {
	case exchange.Verbatim && refusal != nil:
		return nil, refusal
	case exchange.Verbatim && exchange.Result != nil:
		return fieldsOf(j.rewriteMeta(fieldsOf(exchange.Result))).object(), nil
	case refusal != nil && refusal.Code == codeVisitURL && a.Code == decide.ToolFailed:
		return nil, &upstream.RPCError{Code: refusal.Code, Message: a.Message, Data: refusal.Data}
	}
	return buildResult(a, exchange.Err)
}

// toolResult turns an answer into a tool result. Messages go in content, because a model never sees _meta.
func toolResult(a *runtime.Answer, _ *upstream.RPCError) (jsonvalue.Object, error) {
	if a.Code == decide.UnknownTool {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: a.Message}
	}
	result, content := jsonvalue.Object{"_meta": metaOf(a)}, []any{}
	if a.Code != decide.OK {
		result["isError"] = true
	} else {
		text, isText := jsonvalue.Unquote(a.Result)
		if !isText {
			text = string(a.Result)
		}
		// A client that was shown an outputSchema requires structured content, even if the tool returned its object as text.
		if object := jsonvalue.Raw(text); a.Result.Kind() == '{' || a.Decision.Tool.ShowsOutput() && object.Kind() == '{' && object.IsValid() {
			result["structuredContent"] = object
		}
		if a.Content == nil {
			content = append(content, textPart(text))
		}
		for _, part := range itemsOf(a.Content) {
			content = append(content, part)
		}
	}
	if a.Message != "" {
		content = append(content, textPart(a.Message))
	}
	result["content"] = content
	return result, nil
}

func textPart(text string) jsonvalue.Object { return jsonvalue.Object{"type": "text", "text": text} }

// metaOf returns the upstream's _meta with Dogwood's keys added. Any key that the upstream wrote under a reserved prefix is dropped.
func metaOf(a *runtime.Answer) jsonvalue.Object {
	meta := fieldsOf(a.Meta).without(metaPrefix, "io.modelcontextprotocol/").object()
	meta[metaPrefix+"code"], meta[metaPrefix+"trace_id"], meta[metaPrefix+"call_id"] = string(a.Code), a.TraceID, a.CallID
	meta[metaPrefix+"retryable"], meta[metaPrefix+"truncated"] = a.Retryable, a.Truncated
	if a.RetryAfter > 0 {
		meta[metaPrefix+"retry_after_ms"] = jsonvalue.FromInt(roundUp(a.RetryAfter, time.Millisecond))
	}
	if a.ErrorType != "" {
		meta[metaPrefix+"error_type"] = a.ErrorType
	}
	if a.ApprovalID != "" {
		meta[metaPrefix+"approval_id"] = a.ApprovalID
	}
	return meta
}

// refusalOf returns the JSON-RPC error for a resource or a prompt that was refused or failed.
// Only a tool's result has isError, so these must be protocol errors.
func refusalOf(a *runtime.Answer, theirs *upstream.RPCError) error {
	code := int64(jsonrpc.CodeInvalidParams)
	if theirs != nil {
		code = theirs.Code
	} else if statuses[a.Code] >= 500 {
		code = jsonrpc.CodeInternalError
	}
	return &upstream.RPCError{Code: code, Message: a.Message, Data: jsonvalue.Encode(metaOf(a))}
}
