package tools

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/convert/yamledit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// UpstreamNotice describes an upstream that the settings did not have.
type UpstreamNotice struct {
	Name  string `json:"name"`
	Added bool   `json:"added"` // if false, the user must add it
	YAML  string `json:"yaml"`
}

// SuggestUpstream returns settings that the user could add for an upstream that was not contacted. The address is the
// server that an OpenAPI document names, or else a placeholder.
func SuggestUpstream(name string, list *List) *UpstreamNotice {
	kind, address := "mcp", "http://127.0.0.1:9000/mcp"
	if list.API != "" {
		kind, address = "http", "http://127.0.0.1:9000"+list.URL
		if parsed, err := url.Parse(list.URL); err == nil && parsed.IsAbs() {
			address = list.URL
		}
	}
	return notice(upstreamItem(name, kind, source.Entry("url", source.NewText(address))))
}

// AddUpstream is AppendUpstream for a server that was given on the command line. A URL that may hold a secret is not
// written, and is left for the user to add.
func AddUpstream(dir, name string, server *settings.MCPUpstream) (*UpstreamNotice, error) {
	if parsed, err := url.Parse(server.URL); err != nil || parsed.User != nil || parsed.RawQuery != "" {
		return notice(upstreamItem(name, "mcp", source.Entry("url", source.NewText("${MCP_URL}")))), nil
	}
	return AppendUpstream(dir, name, server)
}

// AppendUpstream puts an MCP server into dogwood.yaml, and keeps the rest of the file as it is.
func AppendUpstream(dir, name string, server *settings.MCPUpstream) (*UpstreamNotice, error) {
	item := upstreamItem(name, "mcp", source.Entry("command", textsIfAny(server.Command)), source.Entry("env", textMapIfAny(server.Env)),
		source.Entry("url", source.NewTextIfAny(server.URL)), source.Entry("headers", textMapIfAny(server.Headers)))
	added, file, text := notice(item), filepath.Join(dir, settings.File), "version: 1\n"
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		read, problems := source.ReadPath(file)
		if read == nil {
			return nil, problems
		}
		text = read.Text
	}
	document, _ := yamledit.ParseOne(text)
	upstreams := document.Get("upstreams").Elements()
	if one := document.Get("upstreams"); one.Is(source.Map) {
		upstreams = []*source.Node{one}
	}
	text, added.Added = yamledit.Patch(text, document.With("upstreams", source.NewList(append(slices.Clone(upstreams), item)...)))
	if !added.Added {
		return added, nil
	}
	return added, source.ReplaceText(file, text)
}

func textMapIfAny(texts map[string]string) (node *source.Node) {
	for _, name := range jsonvalue.Keys(texts) {
		node = node.With(name, source.NewText(texts[name]))
	}
	return node
}

func upstreamItem(name, kind string, address ...source.Field) *source.Node {
	return source.NewMap(source.Entry("name", source.NewText(name)), source.Entry(kind, source.NewMap(address...)))
}

func notice(item *source.Node) *UpstreamNotice {
	return &UpstreamNotice{Name: item.Get("name").Scalar(), YAML: yamledit.Field(source.Entry("upstreams", source.NewList(item)), 0)}
}
