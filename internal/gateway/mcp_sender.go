package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/dogwood-cli/dogwood/internal/gateway/identity"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

// origin is what a transport knows about a message. It travels in TokenInfo, because the SDK has no other way to pass it to a handler.
type origin struct {
	identify   func() (identity.Identity, error)
	connection string          // identifies a stdio connection; over HTTP it is "", and the session's id is used
	messages   []jsonvalue.Raw // as they were written: one, or a batch
}

func (o origin) tokenInfo(owner string) *auth.TokenInfo {
	return &auth.TokenInfo{UserID: owner, Extra: map[string]any{"origin": o}}
}

func (o origin) params(id jsonrpc.ID) fields {
	for _, raw := range o.messages {
		if len(o.messages) > 1 {
			message, _ := jsonrpc.DecodeMessage(raw)
			if request, ok := message.(*jsonrpc.Request); !ok || request.ID != id {
				continue
			}
		}
		return fieldsOf(fieldsOf(raw)["params"])
	}
	return fields{}
}

// peer is what a client has declared about itself. It does so once for a session, or with each request in the stateless revision.
type peer struct {
	capabilities, info jsonvalue.Object
	logLevel           atomic.Pointer[string]
	ready              func()        // called when the client sends notifications/initialized
	isReady            chan struct{} // closed by ready
}

func (p *peer) level() string { return *cmp.Or(p.logLevel.Load(), new("")) }

// sender is one MCP request, and who sent it.
type sender struct {
	identity.Identity
	*peer
	session      *mcp.ServerSession
	header       http.Header
	connection   string // the session id to use if the request names none
	stateless    bool
	params, meta fields
	// sdk passes the request to the SDK's own handler.
	sdk func(context.Context) (jsonvalue.Object, error)
}

type senderKey struct{}

// senderOf identifies the sender from each request's own token, so that a session does not keep roles that the user has lost.
func (m *mcpServer) senderOf(request mcp.Request) (*sender, error) {
	extra, session := request.GetExtra(), request.GetSession().(*mcp.ServerSession)
	if extra == nil || extra.TokenInfo == nil {
		return nil, errors.New("the request has no identity")
	}
	from := extra.TokenInfo.Extra["origin"].(origin)
	who, err := from.identify()
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: err.Error()}
	}
	s := &sender{Identity: who, session: session, header: extra.Header, connection: cmp.Or(from.connection, session.ID()), params: from.params(request.GetID())}
	s.meta = fieldsOf(s.params["_meta"])
	s.stateless = s.meta.text(mcp.MetaKeyProtocolVersion) >= statelessRevision
	if known, ok := m.peers.Load(session); ok && !s.stateless {
		s.peer = known.(*peer)
	} else {
		s.peer = &peer{capabilities: s.meta.parsed(mcp.MetaKeyClientCapabilities), info: s.meta.parsed(mcp.MetaKeyClientInfo), ready: func() {}}
		s.logLevel.Store(new(s.meta.text(mcp.MetaKeyLogLevel)))
	}
	return s, nil
}

// ownerOf returns the key that identifies the owner of a session, a task or a waiting call.
func ownerOf(who identity.Identity) string {
	return strings.Join([]string{who.Tenant, who.User, who.Agent}, "\x00")
}

// metaPrefix marks Dogwood's keys in _meta.
const metaPrefix = "dogwood/"

// complete fills in a call from _meta, whose keys may have the prefix or not. It
// returns the other keys, which are for the upstream.
func (s *sender) complete(call *decide.Call) (rest jsonvalue.Object, err error) {
	for _, f := range []field{
		{"session_id", &call.SessionID}, {"trace_id", &call.TraceID}, {"request_id", &call.RequestID},
		{"tool_version", &call.Version}, {"context_tags", &call.Tags}, {"traceparent", &call.Traceparent},
	} {
		value, ok := s.meta[metaPrefix+f.name]
		if !ok {
			value, ok = s.meta[f.name]
		}
		if ok {
			err = cmp.Or(err, f.decode(value))
		}
	}
	if err = cmp.Or(err, completeCall(call, s.Identity, s.header)); err != nil {
		return nil, invalidParams(err)
	}
	call.SessionID = cmp.Or(call.SessionID, s.connection)
	return s.meta.without("progressToken", metaPrefix, "io.modelcontextprotocol/").object(), nil
}

// cacheable adds the caching fields that the stateless revision requires on a list or a resource.
func (s *sender) cacheable(result jsonvalue.Object) jsonvalue.Object {
	if s.stateless {
		result["ttlMs"], result["cacheScope"] = jsonvalue.FromInt(0), "private"
	}
	return result
}
