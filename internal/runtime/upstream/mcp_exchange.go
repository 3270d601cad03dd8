package upstream

import (
	"context"
	"maps"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Client is an MCP client to which an upstream may send requests and notifications.
type Client interface {
	// Ask sends a request and returns its result. An *RPCError is the client's own answer.
	Ask(ctx context.Context, method string, params jsonvalue.Raw) (jsonvalue.Raw, error)
	// Tell sends a notification. It does not block.
	Tell(method string, params jsonvalue.Raw)
}

// Exchange connects one call of an MCP client to the MCP server that runs it.
// It travels in the call's context and bypasses the engine, because no decision depends on it.
type Exchange struct {
	Client       Client
	Connection   string           // the same for all calls of one client; "" if that is not known
	Capabilities jsonvalue.Object // the client's capabilities
	Meta         jsonvalue.Object // what the request's _meta holds for the server
	LogLevel     string           // the lowest log level that the client wants; "" if it has not said
	Progress     bool             // the client asked for progress notifications
	AsTask       bool             // the client asked for a task
	Verbatim     bool             // add nothing to the request

	// The server's own answer, if it gave one. Neither has been through the output stage.
	Result jsonvalue.Raw
	Err    *RPCError
}

type exchangeKey struct{}

// WithExchange returns the context for a call that an MCP client made.
func WithExchange(ctx context.Context, exchange *Exchange) context.Context {
	return context.WithValue(ctx, exchangeKey{}, exchange)
}

// ExchangeIn returns a call's exchange, which is empty if no MCP client made the call.
func ExchangeIn(ctx context.Context) *Exchange {
	if exchange, ok := ctx.Value(exchangeKey{}).(*Exchange); ok {
		return exchange
	}
	return new(Exchange)
}

// Owner describes the client of a gateway that has only one.
// Each MCP server is told this client's capabilities, and may send it messages at any time.
type Owner struct {
	Client       func(upstream string) Client
	Info         jsonvalue.Object
	Capabilities jsonvalue.Object
	Stateless    bool
}

// capabilityFor names the capability that a client needs for each request from a server.
var capabilityFor = map[string]string{"elicitation/create": "elicitation", "sampling/createMessage": "sampling", "roots/list": "roots"}

// TasksExtension is never offered, because a client would use it to fetch results without going through the engine.
const TasksExtension = "io.modelcontextprotocol/tasks"

// anyClient holds the capabilities that a server is told of when many clients share it.
var anyClient = jsonvalue.Object{"elicitation": jsonvalue.Object{"form": jsonvalue.Object{}}, "sampling": jsonvalue.Object{}}

// offer returns the subset of a client's capabilities that is passed on to the server.
func (c *mcpConfig) offer(capabilities jsonvalue.Object) jsonvalue.Object {
	offered := jsonvalue.Object{}
	for name, value := range capabilities {
		switch {
		case name == "elicitation", name == "experimental", name == "sampling" && c.Sampling,
			// A file server lets roots replace its configured folders, so only an adopted server, which had them before, gets them.
			name == "roots" && c.adopted:
			offered[name] = value
		case name == "extensions":
			extensions, _ := value.(jsonvalue.Object)
			offered[name] = withoutKeys(extensions, TasksExtension)
		}
	}
	return offered
}

func withoutKeys(object jsonvalue.Object, names ...string) jsonvalue.Object {
	left := make(jsonvalue.Object, len(object))
	maps.Copy(left, object)
	for _, name := range names {
		delete(left, name)
	}
	return left
}
