package upstream

import (
	"context"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// statefulRevisions lists the MCP revisions that begin with initialize, newest first.
// statelessRevision has no handshake, and each of its requests identifies the client.
var statefulRevisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

const statelessRevision = "2026-07-28"

// handshake tries initialize first. Every known server answers that, if only with an error, whereas some exit on any other first request.
// For an adopted server, it starts with the handshake that the client used.
func (s *session) handshake(ctx context.Context) error {
	likeStateless := s.adopted && s.owner != nil && s.owner.Stateless
	if likeStateless && s.discover(ctx) {
		return nil
	}
	capabilities := s.offer(s.clientCapabilities())
	if likeStateless {
		delete(capabilities, "roots") // The server would ask for roots outside any call, when a stateless client cannot be reached.
	}
	raw, err := s.request(ctx, "initialize", jsonvalue.Object{"protocolVersion": statefulRevisions[0], "capabilities": capabilities, "clientInfo": s.clientInfo()})
	if err != nil {
		if answered(err) && s.discover(ctx) {
			return nil
		}
		return err
	}
	result := objectIn(raw)
	revision, _ := result["protocolVersion"].(string)
	if !slices.Contains(statefulRevisions, revision) {
		if s.discover(ctx) {
			return nil
		}
		return fmt.Errorf("the server speaks MCP revision %.40q, which this dogwood does not", revision)
	}
	s.describe(result, result["serverInfo"])
	s.ready(revision)
	return s.tell(ctx, notification("notifications/initialized", nil))
}

func (s *session) discover(ctx context.Context) bool {
	s.Stateless = true
	s.ready(statelessRevision)
	raw, _ := s.request(ctx, "server/discover", nil)
	result := objectIn(raw)
	if revisions, _ := result["supportedVersions"].([]any); !slices.Contains(revisions, any(statelessRevision)) {
		s.Stateless = false
		s.ready("")
		return false
	}
	meta, _ := result["_meta"].(jsonvalue.Object)
	s.describe(result, meta["io.modelcontextprotocol/serverInfo"])
	return true
}

func (s *session) describe(result jsonvalue.Object, info any) {
	s.Capabilities, _ = result["capabilities"].(jsonvalue.Object)
	s.Instructions, _ = result["instructions"].(string)
	s.Info, _ = info.(jsonvalue.Object)
}

func (c *mcpConfig) clientInfo() jsonvalue.Object {
	if c.adopted && c.owner != nil && c.owner.Info != nil {
		return c.owner.Info
	}
	return jsonvalue.Object{"name": "dogwood", "version": "1"}
}

func (c *mcpConfig) clientCapabilities() jsonvalue.Object {
	if c.owner != nil {
		return c.owner.Capabilities
	}
	return anyClient
}
