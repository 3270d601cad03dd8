package upstream

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// MCPServer gives access to an MCP upstream for requests other than calls. Nothing that it returns has been through the output stage.
// Its errors are *RPCErrors, which hold no secret.
type MCPServer struct {
	Name   string
	server *server
	driver *mcpDriver
	caller decide.Caller
}

// Description is what a server says of itself.
type Description struct {
	Capabilities jsonvalue.Object
	Info         jsonvalue.Object
	Instructions string
	Stateless    bool
}

// MCPServers returns the MCP upstreams, by name.
func (p *Pool) MCPServers() (all []MCPServer) {
	if p == nil {
		return nil
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	for name, s := range p.servers {
		if driver, ok := s.driver.(*mcpDriver); ok {
			all = append(all, MCPServer{Name: name, server: s, driver: driver})
		}
	}
	slices.SortFunc(all, func(a, b MCPServer) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// As returns a copy whose requests identify a caller, with the same headers as a call has.
func (m MCPServer) As(caller decide.Caller) MCPServer {
	m.caller = caller
	return m
}

func (m MCPServer) header() http.Header {
	header := http.Header{}
	if setCallHeaders(header, &runtime.Invocation{Caller: m.caller}) != nil {
		return nil // The caller's ids cannot go in headers. Its calls are refused for the same reason.
	}
	return header
}

// use runs an exchange with the server. It waits for a server that is starting, but fails at once if the server is down.
func (m MCPServer) use(ctx context.Context, exchange func(*session) error) error {
	if failure := m.server.await(ctx); failure != nil {
		m.server.missed.Store(true)
		return &RPCError{Code: codeInternal, Message: failure.Message}
	}
	return m.explain(m.driver.use(ctx, exchange))
}

func (m MCPServer) explain(err error) error {
	if refusal, ok := errors.AsType[*RPCError](err); ok {
		return &RPCError{Code: refusal.Code, Message: m.server.hide(refusal.Message)}
	} else if err != nil {
		m.server.log.Warn("the MCP server did not answer a request", "error", hide(err.Error(), secrets(m.server.settings)))
		return &RPCError{Code: codeInternal, Message: "The server gave no usable answer."}
	}
	return nil
}

// Describe returns what the server said when it was last connected to.
func (m MCPServer) Describe(ctx context.Context) (description Description, err error) {
	err = m.use(ctx, func(s *session) error {
		description = s.Description
		return nil
	})
	return description, err
}

// Request sends a request and returns its result.
func (m MCPServer) Request(ctx context.Context, method string, params jsonvalue.Object) (result jsonvalue.Raw, err error) {
	err = m.use(ctx, func(s *session) (err error) {
		result, err = s.send(ctx, &request{method: method, params: withoutKeys(params), header: m.header()})
		return err
	})
	return result, err
}

// List returns the items under a key, from every page of a list.
func (m MCPServer) List(ctx context.Context, method, key string) (items []jsonvalue.Raw, err error) {
	err = m.use(ctx, func(s *session) (err error) {
		items, err = s.list(ctx, method, key, m.header())
		return err
	})
	return items, err
}

// Listed returns a tool as the server last listed it, or nil. It is not to be changed.
func (m MCPServer) Listed(tool *contract.Contract) jsonvalue.Object {
	return m.server.drift.tool(upstreamToolName(tool))
}

// WantLogs asks the server for log messages from a level up.
func (m MCPServer) WantLogs(ctx context.Context, level string) {
	_ = m.use(ctx, func(s *session) error { // The next call asks again.
		s.wantLogs(ctx, level)
		return nil
	})
}

// RootsChanged forwards the client's notification to a server that was offered the client's roots.
func (m MCPServer) RootsChanged(ctx context.Context) {
	_ = m.use(ctx, func(s *session) error { // A new session asks for them anyway.
		if !s.adopted || s.Stateless {
			return nil
		}
		return s.tell(ctx, notification("notifications/roots/list_changed", nil))
	})
}

// Subscribe reports changes to a resource to Options.OnNotice, until Unsubscribe has been called as many times as Subscribe.
func (m MCPServer) Subscribe(ctx context.Context, uri string) error {
	return m.explain(m.driver.subscribe(ctx, uri))
}

// Unsubscribe undoes one Subscribe.
func (m MCPServer) Unsubscribe(ctx context.Context, uri string) error {
	return m.explain(m.driver.unsubscribe(ctx, uri))
}
