package adopt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/adopt/client"
	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Options say how a client is to start the gateway.
type Options struct {
	Program string   // the path of dogwood
	Version string   // of dogwood, for the workflow
	Configs []string // absolute paths
	Agent   string
	User    string
}

// Prepare plans how to put each server in a client's settings file behind the workspace. The workspace must have loaded without errors.
func Prepare(ctx context.Context, file *client.File, ws *workspace.Workspace, options Options) (*Plan, error) {
	if !ws.KnowsAgent(options.Agent) {
		return nil, fmt.Errorf("%s lists its agents, and would refuse this client; give --agent: %s", settings.File, source.Suggest(options.Agent, ws.AgentIDs()))
	}
	isNew := ws.Empty() && !exists(filepath.Join(ws.Dir, settings.File))
	p := &Plan{Result: Result{File: file.Path, Workspace: ws.Dir, Observing: isNew || ws.Settings.Observe}}
	candidates := p.survey(ctx, file, ws, StatusAdopted)
	if ctx.Err() != nil || len(candidates) == 0 {
		return p, ctx.Err()
	}
	originals, err := readOriginals(file)
	if err != nil {
		return nil, err
	}
	for _, c := range candidates {
		c.Is = options.command(ws.Dir, c.Upstream)
		entry := c.pointedAtGateway(file)
		if err := file.Replace(c.Server, entry); err != nil {
			return nil, err
		}
		originals.Servers[c.Server] = c.original(entry)
	}
	p.Apply = func() error {
		w := &writer{ws: ws}
		return w.orRollBack(func() error {
			if err := w.adopt(candidates, isNew, options); err != nil {
				return err
			}
			p.Warnings = w.imported.Warnings
			for _, tool := range w.imported.Tools {
				if tool.Status == tools.StatusSkipped {
					p.Warnings = append(p.Warnings, fmt.Sprintf("%s has no contract, so it is served only while you observe: %s", tool.Tool, tool.Reason))
				}
			}
			if err := errors.Join(w.remember(originals.path), ctx.Err()); err != nil {
				return err
			}
			if err := originals.save(); err != nil {
				return err
			}
			return file.Save()
		})
	}
	return p, nil
}

func (o Options) command(dir, upstream string) []string {
	words := []string{o.Program, "-C", dir, "serve", "--stdio", "--upstream", upstream}
	for _, config := range o.Configs {
		words = append(words, "--config", config)
	}
	for _, flag := range [][]string{{"--agent", o.Agent}, {"--user", o.User}} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	return words
}

// pointedAtGateway returns a client entry that starts the gateway in place of the server.
// Possible secrets go in the entry's env, because they are kept out of the workspace.
func (c *candidate) pointedAtGateway(file *client.File) *source.Node {
	entry := c.server.Without(remoteKeys...).With("command", source.NewText(c.Is[0])).With("args", source.NewTexts(c.Is[1:]))
	if c.server.Command() == nil && entry.Get("type") != nil {
		entry = entry.With("type", source.NewText("stdio"))
	}
	for _, moved := range c.moved.Entries() {
		entry = entry.With("env", entry.Get("env").With(moved.Name, moved.Value))
	}
	if file.IsCodex() {
		// Codex gives a command only the variables that its entry names.
		for _, named := range append(slices.Clone(c.server.Get("env_http_headers").Entries()), source.Entry("", c.server.Get("bearer_token_env_var"))) {
			if named.Value != nil {
				entry = entry.With("env_vars", source.NewList(append(slices.Clone(entry.Get("env_vars").Elements()), named.Value)...))
			}
		}
	}
	return entry
}
