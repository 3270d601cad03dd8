package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/export"
	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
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

func (m *mcpServer) listTools(ctx context.Context, request *mcp.ListToolsRequest) (mcp.Result, error) {
	from, err := senderOf(ctx, request.Session, request.Extra)
	if err != nil {
		return nil, err
	}
	var meta mcp.Meta
	if request.Params != nil {
		meta = request.Params.Meta
		if request.Params.Cursor != "" {
			return nil, invalidParams(errors.New("the list has one page, and no cursor"))
		}
	}
	// The versions are those that a call with the same _meta would be served.
	var call decide.Call
	if err := from.complete(&call, meta); err != nil {
		return nil, err
	}
	list, err := mcpTools(decide.Tools(m.Engine.Workspace(), call.Caller, call.SessionID))
	if err != nil {
		return nil, m.rpcFailure(err)
	}
	return &mcp.ListToolsResult{Tools: list, Cacheable: mcp.Cacheable{CacheScope: "private"}}, nil
}

// mcpTools is what export writes, with the output schemas that results will fit.
func mcpTools(tools []*contract.Contract) ([]*mcp.Tool, error) {
	var exported struct {
		Tools []struct {
			InputSchema jsonvalue.Raw        `json:"inputSchema"`
			Annotations *mcp.ToolAnnotations `json:"annotations"`
		} `json:"tools"`
	}
	text, err := export.Tools("mcp", tools)
	if err == nil {
		err = json.Unmarshal(text, &exported)
	}
	if err != nil {
		return nil, err
	}
	list := make([]*mcp.Tool, len(tools))
	for i, tool := range tools {
		list[i] = &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: exported.Tools[i].InputSchema, Annotations: exported.Tools[i].Annotations}
		if tool.ShowsOutput() {
			list[i].OutputSchema = shownSchema(tool.Output.Node.Value())
		}
	}
	return list, nil
}
