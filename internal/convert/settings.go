package convert

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// UpstreamNotice tells of an upstream that the settings lacked.
type UpstreamNotice struct {
	Name  string `json:"name"`
	Added bool   `json:"added"` // else the user is to add it
	YAML  string `json:"yaml"`
}

// SuggestUpstream words the settings for an upstream that was not contacted:
// the server that an OpenAPI document names, or else a blank to fill in.
func SuggestUpstream(name string, list *ToolList) *UpstreamNotice {
	kind, address := "mcp", "http://127.0.0.1:9000/mcp"
	if list.API != "" {
		kind, address = "http", "http://127.0.0.1:9000"+list.URL
		if parsed, err := url.Parse(list.URL); err == nil && parsed.IsAbs() {
			address = list.URL
		}
	}
	return notice(upstreamItem(name, kind, entry("url", textNode(address))))
}

// AddUpstream puts an MCP server into dogwood.yaml, and keeps the rest of the
// file as it is. A URL that may hold a secret is left for the user to add.
func AddUpstream(dir, name string, server *workspace.MCPUpstream) (*UpstreamNotice, error) {
	if parsed, err := url.Parse(server.URL); err != nil || parsed.User != nil || parsed.RawQuery != "" {
		return notice(upstreamItem(name, "mcp", entry("url", textNode("${MCP_URL}")))), nil
	}
	item := upstreamItem(name, "mcp", entry("url", textNode(server.URL)))
	if server.URL == "" {
		item = upstreamItem(name, "mcp", entry("command", textsNode(server.Command)))
	}
	added, file, text := notice(item), filepath.Join(dir, workspace.SettingsFile), "version: 1\n"
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		read, problems := source.ReadPath(file)
		if read == nil {
			return nil, problems
		}
		text = read.Text
	}
	settings, _ := parseOne(text)
	upstreams := items(settings.Get("upstreams"))
	if one := settings.Get("upstreams"); one.Is(source.Map) {
		upstreams = []*source.Node{one}
	}
	text, added.Added = patchYAML(text, with(settings, "upstreams", listNode(append(slices.Clone(upstreams), item)...)))
	if !added.Added {
		return added, nil
	}
	return added, replaceFile(file, text)
}

func upstreamItem(name, kind string, address source.Field) *source.Node {
	return mapNode(entry("name", textNode(name)), entry(kind, mapNode(address)))
}

func notice(item *source.Node) *UpstreamNotice {
	return &UpstreamNotice{Name: textOf(item.Get("name")), YAML: yamlField(entry("upstreams", listNode(item)), 0)}
}
