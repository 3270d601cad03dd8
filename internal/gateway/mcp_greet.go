package gateway

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

func (m *mcpServer) initialize(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	result, err := from.sdk(ctx)
	if err != nil {
		return nil, err
	}
	p := &peer{capabilities: from.params.parsed("capabilities"), info: from.params.parsed("clientInfo"), isReady: make(chan struct{})}
	p.ready, from.peer = sync.OnceFunc(func() { close(p.isReady) }), p
	m.peers.Store(from.session, p)
	go func() {
		_ = from.session.Wait()
		m.peers.Delete(from.session)
		m.unsubscribeAll(from.session)
	}()
	m.introduced.Do(func() {}) // A later stateless request must not restart the upstreams.
	m.introduce(from)
	info, err := m.addCapabilities(ctx, from, result)
	if info != nil {
		result["serverInfo"] = info
	}
	return result, err
}

func (m *mcpServer) initialized(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	from.ready()
	return from.sdk(ctx)
}

func (m *mcpServer) discover(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	for _, server := range m.describe(ctx, from) {
		if m.Adopted != "" && server.err == nil && !server.Stateless {
			// The client then falls back to a session, without which the server could not ask for the client's roots.
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Method not found"}
		}
	}
	result, err := from.sdk(ctx)
	if err != nil {
		return nil, err
	}
	_, err = m.addCapabilities(ctx, from, result)
	return from.cacheable(result), err
}

// introduce starts the upstreams with this client's details, if the gateway has only one client.
func (m *mcpServer) introduce(from *sender) {
	if !m.OneClient || m.Upstreams == nil {
		return
	}
	var relays sync.Map
	m.Upstreams.Introduce(&upstream.Owner{Info: from.info, Capabilities: from.capabilities, Stateless: from.stateless, Client: func(name string) upstream.Client {
		r, known := relays.LoadOrStore(name, newRelay(m.draining, m.screenOf(from, name)))
		if !known && !from.stateless {
			go func() {
				select {
				case <-from.isReady:
					m.forwardMessages(m.aborted, from, r.(*relay))
				case <-m.aborted.Done():
				}
			}()
		}
		return r.(*relay)
	}})
}

// addCapabilities adds the upstreams' capabilities and instructions to a result.
// For an adopted server, it returns that server's own serverInfo.
func (m *mcpServer) addCapabilities(ctx context.Context, from *sender, result jsonvalue.Object) (info jsonvalue.Object, err error) {
	changing := jsonvalue.Object{"listChanged": true}
	capabilities, instructions := jsonvalue.Object{"tools": changing}, []string{}
	servers, shown := m.describe(ctx, from), decide.Callable(m.Engine.Workspace(), from.Caller, from.Session)
	for _, server := range servers {
		if m.Adopted != "" && server.err != nil {
			return nil, server.err
		}
		visible := slices.ContainsFunc(shown, func(tool *contract.Contract) bool { return tool.Upstream.Name == server.Name })
		if said, ok := m.screenOf(from, server.Name)(jsonvalue.Quote(server.Instructions)); ok && visible && server.Instructions != "" {
			text, _ := jsonvalue.Unquote(said)
			if len(servers) > 1 {
				text = "# " + server.Name + "\n\n" + text
			}
			instructions = append(instructions, text)
		}
		if m.Adopted != "" {
			capabilities, info = m.adoptedCapabilities(server.Capabilities), server.Info
			break
		}
		for name, offered := range passedCapabilities {
			// A server that is down may turn out to have any of these capabilities when it is back.
			if server.Capabilities[name] != nil || server.err != nil && name != "tasks" {
				capabilities[name] = offered
			}
		}
	}
	if from.stateless {
		delete(capabilities, "tasks")
	}
	if result["capabilities"] = capabilities; len(instructions) > 0 {
		result["instructions"] = strings.Join(instructions, "\n\n")
	}
	return info, nil
}

var passedCapabilities = map[string]jsonvalue.Raw{
	"resources": []byte(`{"listChanged":true,"subscribe":true}`), "prompts": []byte(`{"listChanged":true}`),
	"completions": []byte(`{}`), "logging": []byte(`{}`), "tasks": []byte(`{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}`),
}

func (m *mcpServer) adoptedCapabilities(own jsonvalue.Object) jsonvalue.Object {
	capabilities := jsonvalue.Clone(own).(jsonvalue.Object)
	if extensions, ok := capabilities["extensions"].(jsonvalue.Object); ok {
		delete(extensions, upstream.TasksExtension)
	}
	if !m.showsServersTools() {
		capabilities["tools"] = jsonvalue.Object{"listChanged": true} // A reload can change the tool list.
	}
	return capabilities
}

func (m *mcpServer) setLogLevel(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	level := from.params.text("level")
	if !slices.Contains(upstream.LogLevels, level) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "The level is one of " + strings.Join(upstream.LogLevels, ", ") + "."}
	}
	from.logLevel.Store(&level)
	if m.OneClient {
		for _, server := range m.describe(ctx, from) {
			if server.err == nil {
				server.WantLogs(ctx, level)
			}
		}
	}
	return jsonvalue.Object{}, nil
}

func (m *mcpServer) rootsChanged(ctx context.Context, _ *sender) (jsonvalue.Object, error) {
	if m.Adopted != "" {
		for _, server := range m.Upstreams.MCPServers() {
			server.RootsChanged(ctx)
		}
	}
	return nil, nil
}
