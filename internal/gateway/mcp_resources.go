package gateway

import (
	"context"
	"math"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
)

func (m *mcpServer) readResource(ctx context.Context, from *sender) (jsonvalue.Object, error) {
	uri := from.params.text("uri")
	server, err := m.serverOfResource(ctx, from, uri)
	if err != nil {
		return nil, err
	}
	call := &decide.Call{Tool: contract.BuiltInName(server.Name, contract.ReadResource), Arguments: jsonvalue.Encode(contract.ResourceArguments(uri))}
	result, err := m.run(ctx, from, call, false, func(a *runtime.Answer, theirs *upstream.RPCError) (jsonvalue.Object, error) {
		if a.Code != decide.OK {
			return nil, refusalOf(a, theirs)
		}
		contents := []any{}
		for _, raw := range itemsOf(a.Content) {
			if resource := fieldsOf(raw)["resource"]; resource != nil {
				contents = append(contents, resource)
			}
		}
		if a.Message != "" {
			contents = append(contents, jsonvalue.Object{"uri": "dogwood:notice", "mimeType": "text/plain", "text": a.Message})
		}
		return jsonvalue.Object{"contents": contents, "_meta": metaOf(a)}, nil
	})
	if err == nil && result["contents"] != nil {
		result = from.cacheable(result)
	}
	return result, err
}

// serverOfResource finds the upstream for a URI. It prefers one that lists the URI, then one with a template that
// starts like it, and then one that uses the same scheme, because a tool may link to a resource that is in no list.
func (m *mcpServer) serverOfResource(ctx context.Context, from *sender, uri string) (describedServer, error) {
	servers, _ := m.serversWithList(ctx, from, resourceList)
	if len(servers) == 1 {
		return servers[0], nil
	}
	const sameScheme = 1
	var best describedServer
	likeness := 0
	scheme, _, _ := strings.Cut(uri, ":")
	for _, fresh := range []bool{false, true} {
		for _, kind := range []listKind{resourceList, templateList} {
			items, _ := m.items(ctx, from, servers, kind, fresh) // After an error, the resource is reported as not found.
			for _, item := range items {
				listed, like := item.text(kind.id), 0
				switch start, _, isTemplate := strings.Cut(listed, "{"); {
				case listed == uri:
					like = math.MaxInt
				case isTemplate && strings.HasPrefix(uri, start):
					like = sameScheme + 1 + len(start)
				case strings.HasPrefix(listed, scheme+":"):
					like = sameScheme
				}
				if like > likeness {
					best, likeness = item.server, like
				}
			}
		}
		if likeness > sameScheme || fresh && likeness > 0 {
			return best, nil
		}
	}
	return describedServer{}, errNoResource
}

var errNoResource = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "Resource not found: no upstream has one with this URI."}
