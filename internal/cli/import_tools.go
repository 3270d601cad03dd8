package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/adopt/client"
	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/runtime/upstream"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

type importToolsOptions struct {
	tools.Options
	format *format
	// At most one of these is set. With neither, the source is the upstream in the settings.
	file   string
	server *settings.MCPUpstream
}

func newImportTools(a *app) *cobra.Command {
	var o importToolsOptions
	cmd := &cobra.Command{
		Use:   "tools [FILE | URL | -- COMMAND...]",
		Short: "Write a contract for each tool of an MCP server, a tool list or an API",
		Long: `This writes contracts/NAME.yaml for each tool. It overwrites nothing unless you give --update.

FILE is an MCP, OpenAI, Anthropic or Gemini tool list, or an OpenAPI 3 document. Give - to read
standard input. If FILE is an MCP client's settings, each server in it becomes an upstream.
URL and COMMAND are MCP servers. With only --upstream, the tools come from that upstream in dogwood.yaml.

The exit code is 1 if some tool could not be imported.`,
		Example: `  dogwood import tools tools.json
  dogwood import tools http://127.0.0.1:9000/mcp --upstream orders
  dogwood import tools --upstream files -- npx -y @modelcontextprotocol/server-filesystem /srv/docs
  dogwood import tools --upstream files --update`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.chooseSource(args, cmd.ArgsLenAtDash()); err != nil {
				return err
			}
			return a.importTools(cmd.Context(), o)
		},
	}
	cmd.Flags().StringVar(&o.Upstream, "upstream", "", "the `name` of the upstream that runs these tools; a live server is added to dogwood.yaml")
	cmd.Flags().StringVar(&o.Prefix, "prefix", "", "`text` to put before each tool's name")
	cmd.Flags().BoolVar(&o.Update, "update", false, "rewrite the descriptions and schemas of existing contracts")
	o.format = formatFlag(cmd)
	return cmd
}

var webAddress = lazy.Regexp(`(?i)^https?://`)

func (o *importToolsOptions) chooseSource(args []string, dash int) error {
	switch {
	case dash == 0 && len(args) > 0:
		o.server = &settings.MCPUpstream{Command: args}
	case len(args) == 1 && webAddress.MatchString(args[0]):
		o.server = &settings.MCPUpstream{URL: args[0]}
	case len(args) == 1 && args[0] != "":
		o.file = args[0]
	case len(args) > 0 || o.Upstream == "":
		return errors.New("give one source: a file, the URL of an MCP server, or -- and the command that starts one")
	}
	return nil
}

func (a *app) importTools(ctx context.Context, o importToolsOptions) error {
	dir, chosen, err := a.settings()
	if err != nil {
		return err
	}
	if file, err := client.Read(o.file); err == nil {
		return a.importServers(ctx, file, o)
	} else if strings.EqualFold(filepath.Ext(o.file), ".toml") {
		return err
	}
	list, err := a.listTools(ctx, dir, findUpstream(chosen, o.Upstream), o)
	if err != nil {
		return err
	}
	result, err := tools.Import(dir, list, o.Options)
	if err != nil {
		return err
	}
	switch name := cmp.Or(o.Upstream, list.API); {
	case name == "" && o.server != nil && result.Summary[tools.StatusAdded] > 0:
		result.Warnings = append(result.Warnings, "the new contracts name no upstream, so the gateway will not call this server: delete them and import again with --upstream NAME")
	case name == "" || findUpstream(chosen, name) != nil:
	case o.server != nil:
		result.Upstream, err = tools.AddUpstream(dir, name, relativeToWorkspace(dir, *o.server))
	case o.Upstream != "" || result.Summary[tools.StatusAdded] > 0:
		result.Upstream = tools.SuggestUpstream(name, list)
	}
	return cmp.Or(err, a.showImport(result, o.format))
}

// showImport shows the result, and returns errFound if any tool was skipped.
func (a *app) showImport(result *tools.Report, f *format) (err error) {
	if f.name == "json" {
		err = a.printer().JSON(result)
	} else {
		err = errors.Join(report.ImportWarnings(report.NewPrinter(a.Err), result.Warnings), report.ImportedTools(a.printer(), result))
	}
	return cmp.Or(err, foundUnless(result.Summary[tools.StatusSkipped] == 0))
}

func findUpstream(chosen *settings.Settings, name string) *settings.Upstream {
	if at := slices.IndexFunc(chosen.Upstreams, func(u settings.Upstream) bool { return u.Name == name }); at >= 0 {
		return &chosen.Upstreams[at]
	}
	return nil
}

func (a *app) listTools(ctx context.Context, dir string, known *settings.Upstream, o importToolsOptions) (list *tools.List, err error) {
	if o.file != "" {
		var headers []string
		if known != nil && known.HTTP != nil {
			headers = slices.Collect(maps.Keys(known.HTTP.Headers))
		}
		path := o.file
		if path == "-" {
			path = ""
		}
		err = a.readImport(o.file, func(name string, r io.Reader) error {
			list, err = tools.Read(name, path, r, headers...)
			return err
		})
		return list, err
	}
	server := settings.Upstream{Name: o.Upstream, MCP: o.server}
	switch {
	case o.server == nil && known == nil:
		return nil, fmt.Errorf("%s has no upstream named %s: give its URL, or -- and its command", settings.File, o.Upstream)
	case o.server == nil || known != nil && relativeToWorkspace(dir, *o.server).SameServer(known.MCP):
		// The upstream's headers and environment go to that upstream and to no other.
		server = *known
	default:
		dir = ""
	}
	listed, err := upstream.ListTools(ctx, dir, server)
	if err != nil {
		return nil, err
	}
	return tools.Listed("the MCP server", listed)
}

// relativeToWorkspace rewrites the relative paths in a command that was typed in the current folder, since the
// gateway will run the command in the workspace's folder.
func relativeToWorkspace(dir string, server settings.MCPUpstream) *settings.MCPUpstream {
	here, err := os.Getwd()
	if err != nil || here == dir {
		return &server
	}
	server.Command = slices.Clone(server.Command)
	for i, word := range server.Command {
		// A bare word may be a program on the PATH or a subcommand, whatever files are around.
		looksLikePath := strings.ContainsAny(word, `/\`) || i > 0 && strings.Contains(word, ".")
		if _, err := os.Stat(word); err != nil || filepath.IsAbs(word) || !looksLikePath {
			continue
		}
		if relative, err := filepath.Rel(dir, filepath.Join(here, word)); err == nil {
			if server.Command[i] = filepath.ToSlash(relative); !strings.HasPrefix(relative, "..") && relative != "." {
				server.Command[i] = "./" + server.Command[i]
			}
		}
	}
	return &server
}
