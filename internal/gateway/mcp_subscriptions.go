package gateway

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

// subscriptions tracks the resources that clients have subscribed to, and the upstream of each. The SDK sends the notifications.
type subscriptions struct {
	mu      sync.Mutex
	open    map[subscription][]upstream.MCPServer // a stateless client has one entry for each of its requests
	sending atomic.Int64
}

type subscription struct {
	session *mcp.ServerSession
	uri     string
}

func (m *mcpServer) subscribe(ctx context.Context, request *mcp.SubscribeRequest) error {
	from, key := ctx.Value(senderKey{}).(*sender), subscription{request.Session, request.Params.URI}
	server, err := m.serverOfResource(ctx, from, key.uri)
	if err != nil || !m.mayRead(from, server.Name, resourceList) {
		return errNoResource
	}
	if !from.stateless {
		defer m.release(m.subscriptions.take(key), key.uri) // A second subscription replaces the first.
	}
	if err := server.Subscribe(ctx, key.uri); err != nil {
		return m.screenError(from, server.Name, err)
	}
	s := &m.subscriptions
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[subscription][]upstream.MCPServer{}
	}
	s.open[key] = append(s.open[key], server.MCPServer)
	return nil
}

func (m *mcpServer) unsubscribe(_ context.Context, request *mcp.UnsubscribeRequest) error {
	m.release(m.subscriptions.take(subscription{request.Session, request.Params.URI}), request.Params.URI)
	return nil
}

func (m *mcpServer) unsubscribeAll(session *mcp.ServerSession) {
	var left []subscription
	m.subscriptions.mu.Lock()
	for key := range m.subscriptions.open {
		if key.session == session {
			left = append(left, key)
		}
	}
	m.subscriptions.mu.Unlock()
	for _, key := range left {
		m.release(m.subscriptions.take(key), key.uri)
	}
}

// take removes one subscription, and returns its upstream or nil.
func (s *subscriptions) take(key subscription) *upstream.MCPServer {
	s.mu.Lock()
	defer s.mu.Unlock()
	servers := s.open[key]
	if len(servers) == 0 {
		return nil
	}
	if s.open[key] = servers[1:]; len(servers) == 1 {
		delete(s.open, key)
	}
	return &servers[0]
}

func (m *mcpServer) release(server *upstream.MCPServer, uri string) {
	if server != nil {
		ctx, cancel := context.WithTimeout(m.draining, describeTimeout)
		defer cancel()
		_ = server.Unsubscribe(ctx, uri) // If this fails, the upstream's notifications go to nobody.
	}
}

// resourceUpdated forwards only the URI. That needs no screening, because the clients that receive it subscribed to that URI.
func (m *mcpServer) resourceUpdated(params jsonvalue.Raw) {
	const mostUnderWay = 256
	if m.subscriptions.sending.Add(1) > mostUnderWay {
		m.subscriptions.sending.Add(-1)
		return
	}
	uri := fieldsOf(params).text("uri")
	go func() {
		defer m.subscriptions.sending.Add(-1)
		_ = m.sdk.ResourceUpdated(m.draining, &mcp.ResourceUpdatedNotificationParams{URI: uri}) // It always returns nil.
	}()
}
