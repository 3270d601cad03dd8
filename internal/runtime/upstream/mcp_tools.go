package upstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Bounds on a list, for a server whose cursors never end.
const (
	maxPages     = 1000
	maxListBytes = 64 << 20
)

// ListTools connects to an MCP server and returns its tools from every page, with
// the server's own key order and digits. A command runs in dir.
// The error is for people: it may hold an address.
func ListTools(ctx context.Context, dir string, settings settings.Upstream) ([]jsonvalue.Raw, error) {
	if settings.MCP == nil {
		return nil, fmt.Errorf("upstream %s is not an MCP server, so it has no tool list", settings.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	tokens := oauth.New(settings.Name, settings.MCP.URL, settings.MCP.OAuth)
	s, err := openSession(ctx, &mcpConfig{MCPUpstream: settings.MCP, tokens: tokens, dir: dir, log: slog.New(slog.DiscardHandler), onNotice: func(string, jsonvalue.Raw) {}})
	if err != nil {
		return nil, errors.New("connect to the MCP server: " + hide(err.Error(), secrets(settings)))
	}
	tools, err := s.list(ctx, "tools/list", "tools", nil)
	if err != nil {
		return nil, errors.New("list the MCP server's tools: " + hide(s.abandon(err).Error(), secrets(settings)))
	}
	s.close()
	return tools, nil
}

// list returns the items under a key, from every page.
func (s *session) list(ctx context.Context, method, key string, header http.Header) ([]jsonvalue.Raw, error) {
	var all []jsonvalue.Raw
	params, seen, size := jsonvalue.Object{}, map[string]bool{}, 0
	for range maxPages {
		raw, err := s.send(ctx, &request{method: method, params: params, header: header})
		if errors.Is(err, errTooLarge) || size+len(raw) > maxListBytes {
			return nil, fmt.Errorf("the list is past the limit of 16 MiB a page or %d MiB in all", maxListBytes>>20)
		} else if err != nil {
			return nil, err
		}
		size += len(raw)
		var page map[string]jsonvalue.Raw
		var items []jsonvalue.Raw
		if json.Unmarshal(raw, &page) != nil || json.Unmarshal(page[key], &items) != nil {
			return nil, errors.New("the answer has no list of " + key)
		}
		all = append(all, items...)
		// Only the stateless revision treats an empty cursor as valid. Older servers use one to end the list.
		cursor, more := jsonvalue.Unquote(page["nextCursor"])
		if !more || cursor == "" && !s.Stateless {
			return all, nil
		}
		if seen[cursor] {
			return nil, fmt.Errorf("the server gave the cursor %.40q twice, so its list never ends", cursor)
		}
		seen[cursor], params = true, jsonvalue.Object{"cursor": cursor}
	}
	return nil, fmt.Errorf("the list is past the limit of %d pages", maxPages)
}
