package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// statelessRevision is the first revision of MCP without sessions or requests from the server.
const statelessRevision = "2026-07-28"

// dispatchTool is the one tool that the SDK knows. Which tools exist depends on
// who asks, so the gateway lists them itself and sends every call through this one.
const dispatchTool = "dogwood.dispatch"

// mcpServer is the MCP front end, for every transport and revision.
type mcpServer struct {
	*Gateway
	sdk                 *mcp.Server
	stateful, stateless http.Handler
}

func newMCPServer(g *Gateway) *mcpServer {
	m := &mcpServer{Gateway: g}
	m.sdk = mcp.NewServer(&mcp.Implementation{Name: "dogwood", Version: g.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	})
	m.sdk.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
			g.running.enter()
			defer g.running.leave()
			if crash := contain(func() error { result, err = m.receive(ctx, method, request, next); return nil }); crash != nil {
				return nil, m.rpcFailure(crash)
			}
			return result, err
		}
	})
	m.announceTools()
	m.stateful, m.stateless = m.httpHandler(false), m.httpHandler(true)
	return m
}

// announceTools sends list-changed notices, which the SDK does whenever a tool is added.
func (m *mcpServer) announceTools() {
	m.sdk.AddTool(&mcp.Tool{Name: dispatchTool, InputSchema: jsonvalue.Object{"type": "object"}}, m.callTool)
}

type toolNameKey struct{}

func (m *mcpServer) receive(ctx context.Context, method string, request mcp.Request, next mcp.MethodHandler) (mcp.Result, error) {
	switch request := request.(type) {
	case *mcp.ListToolsRequest:
		return m.listTools(ctx, request)
	case *mcp.CallToolRequest:
		ctx, cancel := until(context.WithValue(ctx, toolNameKey{}, request.Params.Name), m.aborted)
		defer cancel()
		request.Params.Name = dispatchTool
		return next(ctx, method, request)
	case *mcp.SubscriptionsListenRequest:
		ctx, cancel := until(ctx, m.draining)
		defer cancel()
		return next(ctx, method, request)
	}
	return next(ctx, method, request)
}

func (m *mcpServer) rpcFailure(err error) error {
	m.Logger.Error("an MCP request failed", "error", err)
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: failedMessage}
}

// sender is who sent an MCP request, and how.
type sender struct {
	identity.Identity
	header     http.Header
	connection string // the session of a request that names none
}

// stdioPeer is the client at the other end of standard input and output.
type stdioPeer struct {
	identify   func() (identity.Identity, error)
	connection string
}

type stdioKey struct{}

// senderOf goes by each request's own token, so that a session cannot outlive its roles.
func senderOf(ctx context.Context, session *mcp.ServerSession, extra *mcp.RequestExtra) (sender, error) {
	if extra != nil && extra.TokenInfo != nil {
		return sender{extra.TokenInfo.Extra[identityExtra].(identity.Identity), extra.Header, session.ID()}, nil
	}
	peer, ok := ctx.Value(stdioKey{}).(stdioPeer)
	if !ok {
		return sender{}, errors.New("the request has no identity")
	}
	who, err := peer.identify()
	if err != nil {
		return sender{}, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: err.Error()}
	}
	return sender{Identity: who, connection: peer.connection}, nil
}

// ServeStdio starts to serve MCP on a pair of streams, and returns a channel
// that is closed when the input ends. identify is asked at each request, since a token expires.
func (g *Gateway) ServeStdio(in io.Reader, out io.Writer, identify func() (identity.Identity, error)) (<-chan struct{}, error) {
	conn := newLineConn(in, out, &g.running)
	ctx := context.WithValue(context.Background(), stdioKey{}, stdioPeer{identify: identify, connection: rand.Text()})
	if _, err := g.mcp.sdk.Connect(ctx, conn, nil); err != nil {
		return nil, err
	}
	context.AfterFunc(g.aborted, conn.close)
	return conn.ended, nil
}
