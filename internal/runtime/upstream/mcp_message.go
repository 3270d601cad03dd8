package upstream

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// The MCP SDK's client is not used here, for three reasons. It rounds large numbers in results.
// It closes the connection, with all its calls, after one stray or oversized message.
// And it does not say whether a failed request was sent, which decides whether a write may be retried.

// link carries JSON-RPC to one MCP server.
type link interface {
	// ask sends a request and returns the result.
	// The error is an *RPCError if the server answered with one, and an unsent if the server never received the request.
	ask(ctx context.Context, request *request) (jsonvalue.Raw, error)
	// tell sends a message that has no answer.
	tell(ctx context.Context, message []byte) error
	// ready sets the revision that the handshake chose.
	ready(revision string)
	// ended returns why the link can take no more requests, or nil.
	ended() error
	close()
}

type request struct {
	id     int64
	method string
	params jsonvalue.Object
	header http.Header // used over HTTP only
	call   *running    // nil if it is not part of a call
}

func (r *request) encode() []byte {
	return jsonvalue.Encode(jsonvalue.Object{"jsonrpc": "2.0", "id": jsonvalue.FromInt(r.id), "method": r.method, "params": r.params})
}

func notification(method string, params jsonvalue.Object) []byte {
	return jsonvalue.Encode(jsonvalue.Object{"jsonrpc": "2.0", "method": method, "params": params})
}

// message is anything that a server sends.
type message struct {
	Version string        `json:"jsonrpc"`
	ID      jsonvalue.Raw `json:"id"`
	Method  string        `json:"method"`
	Params  jsonvalue.Raw `json:"params"`
	Result  jsonvalue.Raw `json:"result"`
	Error   *RPCError     `json:"error"`
}

// parseMessage is lenient, so that a faulty result is still matched to its call and fails only that call.
func parseMessage(text []byte) (m message, ok bool) {
	err := json.Unmarshal(text, &m, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return m, err == nil && m.Version == "2.0"
}

// answers returns the id of the request that the message answers, or 0.
func (m *message) answers() int64 {
	if m.Method != "" {
		return 0
	}
	id, _ := strconv.ParseInt(string(bytes.Trim(m.ID, `"`)), 10, 64)
	return id
}

func (m *message) outcome() (jsonvalue.Raw, error) {
	switch {
	case m.Error != nil:
		return nil, m.Error
	case m.Result.Kind() != '{':
		return nil, errNotMCP
	case !compact(&m.Result):
		return nil, errNotJSON
	}
	return m.Result, nil
}

// codeInternal is JSON-RPC's code for a failure of the side that answers.
const codeInternal = -32603

// These are JSON-RPC's codes for a request that was rejected without being processed.
const (
	codeNotJSON    = -32700
	codeBadRequest = -32600
	codeNoMethod   = -32601
	codeBadParams  = -32602
)

// These codes mean the same in the stateless revision. In earlier revisions they have no fixed meaning.
const (
	codeHeaderMismatch = -32020
	codeNoCapability   = -32021
	codeNoRevision     = -32022
)

// RPCError is a JSON-RPC error.
type RPCError struct {
	Code    int64         `json:"code"`
	Message string        `json:"message"`
	Data    jsonvalue.Raw `json:"data"`
}

func (e *RPCError) Error() string {
	return fmt.Sprintf("the server answered error %d: %.300q", e.Code, e.Message)
}

func (e *RPCError) toolError(stateless bool) *runtime.ToolError {
	failure := &runtime.ToolError{
		Reach: runtime.Failed, Type: runtime.UnknownError,
		Message: errorText(e.Message, fmt.Sprintf("The tool answered error %d.", e.Code)), Detail: string(e.Data),
	}
	switch e.Code {
	case codeBadParams:
		failure.Reach, failure.Type = runtime.Refused, runtime.ParamInvalid
	case codeNotJSON, codeBadRequest, codeNoMethod:
		failure.Reach = runtime.Refused
	case codeHeaderMismatch, codeNoCapability, codeNoRevision:
		if stateless {
			failure.Reach = runtime.Refused
		}
	}
	return failure
}

// replyOf reads the result of tools/call.
func replyOf(raw jsonvalue.Raw, promised *schema.Schema) (reply runtime.Reply, err error) {
	var result struct {
		Content    jsonvalue.Raw `json:"content"`
		Structured jsonvalue.Raw `json:"structuredContent"`
		Meta       jsonvalue.Raw `json:"_meta"`
		IsError    bool          `json:"isError"`
		Type       string        `json:"resultType"`
	}
	var parts []struct {
		Type  string        `json:"type"`
		Text  string        `json:"text"`
		Notes jsonvalue.Raw `json:"annotations"`
		Meta  jsonvalue.Raw `json:"_meta"`
	}
	if json.Unmarshal(raw, &result) != nil || result.Content != nil && json.Unmarshal(result.Content, &parts) != nil {
		return runtime.Reply{}, errNotMCP
	}
	if result.Type != "" && result.Type != "complete" {
		return runtime.Reply{}, unusable("The tool's answer is of a kind that the gateway does not know.")
	}
	reply.Meta = result.Meta
	var texts []string
	onlyText := true
	for _, part := range parts {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
		onlyText = onlyText && part.Type == "text" && !present(part.Notes) && !present(part.Meta)
	}
	text := strings.Join(texts, "\n")
	// Many servers write null for what is absent, so null is a result only where the schema allows it.
	structured := present(result.Structured) || result.Structured != nil && promised != nil && promised.Validate(nil, nil) == nil
	switch {
	case result.IsError:
		if text == "" && present(result.Structured) {
			text = string(result.Structured)
		}
		return runtime.Reply{}, &runtime.ToolError{
			Reach: runtime.Errored, Type: runtime.UnknownError, Message: errorText(text, "The tool answered with an error."),
			Detail: string(result.Structured), Meta: result.Meta,
		}
	case structured && len(parts) == 0:
		reply.Result = result.Structured
	case structured:
		reply.Result, reply.Content = result.Structured, result.Content
	case result.Content == nil:
		return runtime.Reply{}, errNotMCP
	case onlyText && len(parts) == 1:
		reply.Result = jsonvalue.Quote(text)
	default:
		reply.Result, reply.Content = jsonvalue.Quote(text), result.Content
	}
	return reply, nil
}

func present(value jsonvalue.Raw) bool { return len(value) > 0 && value.Kind() != 'n' }

// objectIn returns nil for anything but an object.
func objectIn(raw jsonvalue.Raw) jsonvalue.Object {
	value, _ := jsonvalue.Parse(raw)
	object, _ := value.(jsonvalue.Object)
	return object
}
