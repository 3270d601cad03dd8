package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
)

// statelessRevision is the first revision of MCP without sessions or requests from the server.
const statelessRevision = "2026-07-28"

// mcpServer is the MCP front end, for every transport and revision. The SDK manages sessions
// and streams. The gateway answers the requests itself, because the answers depend on the
// caller, and because the SDK's types would round numbers and drop unknown fields.
type mcpServer struct {
	*Gateway
	sdk                 *mcp.Server
	send                mcp.MethodHandler // sends a message to a client, bypassing the SDK's checks of each message
	methods             map[string]method
	stateful, stateless http.Handler

	peers         sync.Map // *mcp.ServerSession to *peer
	catalogues    sync.Map // catalogueKey to the list as it was last read
	jobs          jobs
	subscriptions subscriptions
	introduced    sync.Once
}

// method answers one kind of request.
type method func(ctx context.Context, from *sender) (jsonvalue.Object, error)

func newMCPServer(g *Gateway) *mcpServer {
	m := &mcpServer{Gateway: g}
	m.sdk = mcp.NewServer(&mcp.Implementation{Name: "dogwood", Version: g.Version}, &mcp.ServerOptions{
		// These capabilities only let the SDK send notifications.
		// The ones that a client is told of depend on the upstreams: see addCapabilities.
		Capabilities: &mcp.ServerCapabilities{
			Tools: &mcp.ToolCapabilities{ListChanged: true}, Prompts: &mcp.PromptCapabilities{ListChanged: true},
			Resources: &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
		},
		SubscribeHandler: m.subscribe, UnsubscribeHandler: m.unsubscribe,
	})
	m.methods = map[string]method{
		"initialize": m.initialize, "server/discover": m.discover, "logging/setLevel": m.setLogLevel,
		"notifications/initialized": m.initialized, "notifications/roots/list_changed": m.rootsChanged,
		"tools/list": m.listTools, "tools/call": m.callTool,
		promptList.method: m.listOf(promptList), "prompts/get": m.getPrompt, "completion/complete": m.completeArgument,
		resourceList.method: m.listOf(resourceList), templateList.method: m.listOf(templateList), "resources/read": m.readResource,
		"resources/subscribe": leaveToSDK, "resources/unsubscribe": leaveToSDK, "subscriptions/listen": m.listen,
	}
	for name, answer := range map[string]method{"tasks/get": m.getTask, "tasks/result": m.taskResult, "tasks/cancel": m.cancelTask, "tasks/list": m.listTasks} {
		m.methods[name] = answer
		_ = mcp.AddReceivingCustomMethod[*rawParams, *rawResult](m.sdk, name, nil) // It fails only for a method that the SDK has.
	}
	m.sdk.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		m.send = next
		return next
	})
	m.sdk.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, name string, request mcp.Request) (result mcp.Result, err error) {
			g.running.enter()
			defer g.running.leave()
			if crash := recoverPanic(func() error { result, err = m.receive(ctx, name, request, next); return nil }); crash != nil {
				return nil, m.rpcFailure(crash)
			}
			return result, err
		}
	})
	m.stateful, m.stateless = m.httpHandler(false), m.httpHandler(true)
	return m
}

func (m *mcpServer) receive(ctx context.Context, name string, request mcp.Request, next mcp.MethodHandler) (mcp.Result, error) {
	answer := m.methods[name]
	if answer == nil {
		return next(ctx, name, request)
	}
	from, err := m.senderOf(request)
	if err != nil {
		return nil, err
	}
	from.sdk = func(ctx context.Context) (jsonvalue.Object, error) {
		result, err := next(context.WithValue(ctx, senderKey{}, from), name, request)
		if err != nil || result == nil {
			return nil, err
		}
		return objectOf(result)
	}
	if from.stateless {
		m.introduced.Do(func() { m.introduce(from) })
	}
	ctx, cancel := alsoCancelledBy(oauth.WithCaller(ctx, from.Token), m.aborted)
	defer cancel()
	result, err := answer(ctx, from)
	if refusal, ok := errors.AsType[*upstream.RPCError](err); ok {
		return nil, wireError(refusal)
	} else if err != nil || result == nil {
		return nil, err
	}
	if from.stateless && result["resultType"] == nil {
		result["resultType"] = "complete"
	}
	raw := &rawResult{object: result}
	if servers := m.Upstreams.MCPServers(); from.stateless && m.Adopted != "" && len(servers) == 1 {
		// Each result of this revision names its server.
		if own, _ := servers[0].Describe(ctx); own.Info != nil {
			raw.Meta = mcp.Meta{mcp.MetaKeyServerInfo: own.Info}
		}
	}
	return raw, nil
}

func leaveToSDK(ctx context.Context, from *sender) (jsonvalue.Object, error) { return from.sdk(ctx) }

func (m *mcpServer) listen(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	ctx, cancel := alsoCancelledBy(ctx, m.draining)
	defer cancel()
	return from.sdk(ctx)
}

// announce tells clients that a list has changed. The SDK sends that notification whenever an item is added, so this adds a placeholder.
func (m *mcpServer) announce(notice string) {
	switch notice {
	case upstream.ToolsChanged:
		m.sdk.AddTool(&mcp.Tool{Name: "dogwood", InputSchema: jsonvalue.Object{"type": "object"}}, nil)
	case upstream.PromptsChanged:
		m.sdk.AddPrompt(&mcp.Prompt{Name: "dogwood"}, nil)
	case upstream.ResourcesChanged:
		m.sdk.AddResource(&mcp.Resource{URI: "dogwood:"}, nil)
	}
}

// Notice handles an upstream's notification that one of its lists or resources has changed. It does not block.
func (g *Gateway) Notice(notice string, params jsonvalue.Raw) {
	switch m := g.mcp; {
	case notice == upstream.ResourceUpdated:
		m.resourceUpdated(params)
	case notice != upstream.ToolsChanged || m.showsServersTools():
		m.catalogues.Clear()
		m.announce(notice)
	}
}

func (m *mcpServer) rpcFailure(err error) error {
	m.Logger.Error("an MCP request failed", "error", err)
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: failedMessage}
}

func invalidParams(cause error) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: invalid(cause).Error()}
}

// ServeStdio starts to serve MCP on a pair of streams, and returns a channel that is closed
// when the input ends. identify is called for each request, because a token can expire.
func (g *Gateway) ServeStdio(in io.Reader, out io.Writer, identify func() (identity.Identity, error)) (<-chan struct{}, error) {
	conn := newLineConn(in, out, &g.running, origin{identify: identify, connection: rand.Text()})
	if _, err := g.mcp.sdk.Connect(context.Background(), conn, nil); err != nil {
		return nil, err
	}
	context.AfterFunc(g.aborted, conn.close)
	return conn.ended, nil
}
