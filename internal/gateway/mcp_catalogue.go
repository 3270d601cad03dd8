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

// described is an MCP upstream with what it says of itself, or why it says nothing.
type described struct {
	upstream.MCPServer
	upstream.Description
	err error
}

// How long one upstream may hold up an answer that is about several.
const (
	startPatience = 5 * time.Second
	listPatience  = 10 * time.Second
)

// eachServer works on some upstreams at once.
func (m *mcpServer) eachServer(ctx context.Context, count int, patience time.Duration, work func(ctx context.Context, i int)) {
	if m.Adopted == "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	var running sync.WaitGroup
	for i := range count {
		running.Go(func() { work(ctx, i) })
	}
	running.Wait()
}

func (m *mcpServer) describe(ctx context.Context, from *sender) []described {
	servers := m.Upstreams.MCPServers()
	all := make([]described, len(servers))
	m.eachServer(ctx, len(servers), startPatience, func(ctx context.Context, i int) {
		all[i].MCPServer = servers[i].As(from.Caller)
		all[i].Description, all[i].err = servers[i].Describe(ctx)
	})
	return all
}

// listKind is one of an upstream's lists, and the built-in contract by which its items are read.
type listKind struct{ method, key, id, capability, builtIn string }

var (
	resourceList = listKind{"resources/list", "resources", "uri", "resources", contract.ReadResource}
	templateList = listKind{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources", contract.ReadResource}
	promptList   = listKind{"prompts/list", "prompts", "name", "prompts", contract.GetPrompt}
)

// offering returns the upstreams that have a kind of list. Those whose items the caller can never read come last.
func (m *mcpServer) offering(ctx context.Context, from *sender, kind listKind) (servers []described, shown int) {
	var hidden []described
	for _, server := range m.describe(ctx, from) {
		switch {
		case server.Capabilities[kind.capability] == nil && m.Adopted == "":
		case m.shows(from, server.Name, kind):
			servers = append(servers, server)
		default:
			hidden = append(hidden, server)
		}
	}
	return append(servers, hidden...), len(servers)
}

func (m *mcpServer) shows(from *sender, upstream string, kind listKind) bool {
	name := contract.BuiltInName(upstream, kind.builtIn)
	return m.observing() ||
		slices.ContainsFunc(decide.Callable(m.Engine.Workspace(), from.Caller, from.Session), func(tool *contract.Contract) bool { return tool.Name == name })
}

// item is a resource, template or prompt, as its upstream lists it.
type item struct {
	fields
	server described
}

type catalogueKey struct{ upstream, method string }

// items returns the upstreams' lists, as they were last read unless fresh is set. The
// error is for when none of them answered: one that is down costs only its own items.
func (m *mcpServer) items(ctx context.Context, from *sender, servers []described, kind listKind, fresh bool) (all []item, err error) {
	lists, failures := make([][]jsonvalue.Raw, len(servers)), make([]error, len(servers))
	m.eachServer(ctx, len(servers), listPatience, func(ctx context.Context, i int) {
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

// listOf answers with every upstream's items on one page, since some clients read no other.
func (m *mcpServer) listOf(kind listKind) method {
	return func(ctx context.Context, from *sender) (jsonvalue.Object, error) {
		if err := from.checkNoCursor(); err != nil {
			return nil, err
		}
		servers, shown := m.offering(ctx, from, kind)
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
