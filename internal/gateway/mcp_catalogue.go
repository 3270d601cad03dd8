package gateway

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

// describedServer is an MCP upstream with its description, or with the error from asking for it.
type describedServer struct {
	upstream.MCPServer
	upstream.Description
	err error
}

// These limit how long one slow upstream may delay an answer that combines several.
const (
	describeTimeout = 5 * time.Second
	listTimeout     = 10 * time.Second
)

// eachServer runs work for each of count upstreams concurrently. The time-out does not apply to an adopted server, which is the only one.
func (m *mcpServer) eachServer(ctx context.Context, count int, timeout time.Duration, work func(ctx context.Context, i int)) {
	if m.Adopted == "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() { work(ctx, i) })
	}
	running.Wait()
}

func (m *mcpServer) describe(ctx context.Context, from *sender) []describedServer {
	servers := m.Upstreams.MCPServers()
	all := make([]describedServer, len(servers))
	m.eachServer(ctx, len(servers), describeTimeout, func(ctx context.Context, i int) {
		all[i].MCPServer = servers[i].As(from.Caller)
		all[i].Description, all[i].err = servers[i].Describe(ctx)
	})
	return all
}

// listKind describes one of an upstream's lists, and names the built-in contract under which its items are read.
type listKind struct{ method, key, id, capability, builtIn string }

var (
	resourceList = listKind{"resources/list", "resources", "uri", "resources", contract.ReadResource}
	templateList = listKind{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources", contract.ReadResource}
	promptList   = listKind{"prompts/list", "prompts", "name", "prompts", contract.GetPrompt}
)

// serversWithList returns the upstreams that have a kind of list. The first shown of them are those whose items the caller may read.
func (m *mcpServer) serversWithList(ctx context.Context, from *sender, kind listKind) (servers []describedServer, shown int) {
	var hidden []describedServer
	for _, server := range m.describe(ctx, from) {
		switch {
		case server.Capabilities[kind.capability] == nil && m.Adopted == "":
		case m.mayRead(from, server.Name, kind):
			servers = append(servers, server)
		default:
			hidden = append(hidden, server)
		}
	}
	return append(servers, hidden...), len(servers)
}

func (m *mcpServer) mayRead(from *sender, upstream string, kind listKind) bool {
	name := contract.BuiltInName(upstream, kind.builtIn)
	return m.observing() ||
		slices.ContainsFunc(decide.Callable(m.Engine.Workspace(), from.Caller, from.Session), func(tool *contract.Contract) bool { return tool.Name == name })
}

// item is a resource, template or prompt, as its upstream lists it.
type item struct {
	fields
	server describedServer
}

type catalogueKey struct{ upstream, method string }

// items returns the items in the upstreams' lists, from the cache unless fresh is set.
// It returns an error only if no upstream answered, so that one that is down loses only its own items.
func (m *mcpServer) items(ctx context.Context, from *sender, servers []describedServer, kind listKind, fresh bool) (all []item, err error) {
	lists, failures := make([][]jsonvalue.Raw, len(servers)), make([]error, len(servers))
	m.eachServer(ctx, len(servers), listTimeout, func(ctx context.Context, i int) {
		key := catalogueKey{servers[i].Name, kind.method}
		if known, ok := m.catalogues.Load(key); ok && !fresh {
			lists[i] = known.([]jsonvalue.Raw)
		} else if lists[i], failures[i] = servers[i].List(ctx, kind.method, kind.key); failures[i] == nil {
			m.catalogues.Store(key, lists[i])
		}
	})
	if len(servers) > 0 && !slices.Contains(failures, nil) {
		return nil, m.screenError(from, servers[0].Name, failures[0])
	}
	for i, list := range lists {
		for _, raw := range list {
			all = append(all, item{fieldsOf(raw), servers[i]})
		}
	}
	return all, nil
}

// listOf returns a handler that lists every upstream's items on one page, because some clients read only the first page.
func (m *mcpServer) listOf(kind listKind) method {
	return func(ctx context.Context, from *sender) (jsonvalue.Object, error) {
		if err := from.checkNoCursor(); err != nil {
			return nil, err
		}
		servers, shown := m.serversWithList(ctx, from, kind)
		items, err := m.items(ctx, from, servers[:shown], kind, true)
		if kind == promptList {
			items = renameClashes(items)
		}
		list, screens := []any{}, map[string]screen{}
		for _, server := range servers {
			screens[server.Name] = m.screenOf(from, server.Name)
		}
		for _, item := range items {
			screen := screens[item.server.Name]
			if screened, ok := screen.keys(item.fields, "name", "title", "description", "uri", "uriTemplate"); ok && screen.argumentsOf(screened) {
				list = append(list, screened.object())
			}
		}
		return from.cacheable(jsonvalue.Object{kind.key: list}), err
	}
}

// argumentsOf screens a prompt's arguments in place.
func (s screen) argumentsOf(prompt fields) bool {
	var all []any
	for _, argument := range itemsOf(prompt["arguments"]) {
		screened, ok := s.keys(fieldsOf(argument), "title", "description")
		if !ok {
			return false
		}
		all = append(all, screened.object())
	}
	if all != nil {
		prompt["arguments"] = jsonvalue.Encode(all)
	}
	return true
}

func (s *sender) checkNoCursor() error {
	if s.params.text("cursor") != "" {
		return invalidParams(errors.New("the list has one page, and no cursor"))
	}
	return nil
}
