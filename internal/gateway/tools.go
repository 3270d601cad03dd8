package gateway

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/export"
	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

func (g *Gateway) listTools(w http.ResponseWriter, r *http.Request, who identity.Identity) error {
	query := r.URL.Query()
	tools := decide.Tools(g.Engine.Workspace(), who.Caller, sessionOf(who, query.Get("session_id"), r.Header))
	if format := cmp.Or(query.Get("format"), "mcp"); format != "mcp" {
		list, err := export.Tools(format, tools)
		if err != nil {
			return invalid(err)
		}
		return writeJSON(w, http.StatusOK, list)
	}
	list, err := mcpTools(tools)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, map[string]any{"tools": list})
}

// showsServersTools reports whether tools/list returns the upstream's own list. It does for an adopted server in observe mode.
func (m *mcpServer) showsServersTools() bool { return m.Adopted != "" && m.observing() }

func (m *mcpServer) listTools(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	// The versions are those that a call with the same _meta would be served.
	var call decide.Call
	if _, err := from.complete(&call); err != nil || from.checkNoCursor() != nil {
		return nil, cmp.Or(err, from.checkNoCursor())
	}
	list, servers := []any{}, m.Upstreams.MCPServers()
	if m.showsServersTools() && len(servers) == 1 {
		listed, err := servers[0].As(from.Caller).List(ctx, "tools/list", "tools")
		for _, tool := range listed {
			list = append(list, tool)
		}
		return from.cacheable(jsonvalue.Object{"tools": list}), err
	}
	tools := decide.Tools(m.Engine.Workspace(), call.Caller, call.SessionID)
	entries, err := mcpTools(tools)
	if err != nil {
		return nil, m.rpcFailure(err)
	}
	for i, tool := range tools {
		if m.Adopted != "" {
			if m.Engine.Workspace().NameOf(m.Adopted, tool.Upstream.Tool) != tool.Name {
				continue
			}
			entries[i]["name"] = tool.Upstream.Tool
		}
		if at := slices.IndexFunc(servers, func(s upstream.MCPServer) bool { return s.Name == tool.Upstream.Name }); at >= 0 {
			// These keys are for the client, and no model reads them, so they are copied from the server's list.
			for _, key := range []string{"execution", "icons", "_meta"} {
				if value := servers[at].Listed(tool)[key]; value != nil && entries[i][key] == nil {
					entries[i][key] = value
				}
			}
		}
		list = append(list, entries[i])
	}
	return from.cacheable(jsonvalue.Object{"tools": list}), nil
}

// mcpTools returns the tools in the format of `dogwood export`, but with output schemas that masked results will fit.
func mcpTools(tools []*contract.Contract) ([]jsonvalue.Object, error) {
	text, err := export.Tools("mcp", tools)
	if err != nil {
		return nil, err
	}
	list := make([]jsonvalue.Object, len(tools))
	for i, exported := range itemsOf(fieldsOf(text)["tools"]) {
		list[i] = fieldsOf(exported).without("outputSchema").object()
		if list[i]["name"] = tools[i].Name; tools[i].ShowsOutput() {
			list[i]["outputSchema"] = shownSchema(tools[i].Output.Node.Value())
		}
	}
	return list, nil
}
