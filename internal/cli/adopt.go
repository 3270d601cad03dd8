package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/adopt"
	"github.com/dogwood-cli/dogwood/internal/adopt/client"
	"github.com/dogwood-cli/dogwood/internal/report"
)

type adoptOptions struct {
	adopt.Options
	yes, undo bool
	format    *format
}

func newAdopt(a *app) *cobra.Command {
	var o adoptOptions
	cmd := &cobra.Command{
		Use:   "adopt FILE",
		Short: "Put the servers in an MCP client's settings behind Dogwood",
		Long: `Adopt starts each server in FILE, imports its tools, and writes a policy that allows them.
It then points the server's entry at dogwood serve. A new workspace starts in observe mode.

FILE is JSON with mcpServers or servers, or Codex's TOML. Secrets stay in that file, and
you see the edit before it is made. The exit code is 1 if a server could not be adopted.`,
		Example: `  dogwood adopt .mcp.json
  dogwood -C ~/rules adopt ~/.codex/config.toml --yes
  dogwood adopt .mcp.json --undo`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.adopt(cmd.Context(), args[0], o) },
	}
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "make the edit without asking")
	cmd.Flags().BoolVar(&o.undo, "undo", false, "restore the entries that adopt changed")
	cmd.Flags().StringVar(&o.Agent, "agent", "", "the agent's `id` for this client's calls")
	cmd.Flags().StringVar(&o.User, "user", "", "the user's `id` for this client's calls")
	o.format = formatFlag(cmd)
	return cmd
}

func (a *app) adopt(ctx context.Context, path string, o adoptOptions) error {
	plan, err := a.planAdoption(ctx, path, o)
	if err != nil {
		return err
	}
	shown := a.printer()
	if o.format.name == "json" {
		shown = report.NewPrinter(a.Err)
	}
	if err := report.AdoptionPlan(shown, &plan.Result); err != nil {
		return err
	}
	if plan.Apply != nil {
		question := "Make this edit to " + path
		if !o.undo {
			question += ", and write the workspace in " + plan.Workspace
		}
		if !o.yes && !a.agrees(ctx, question) {
			return errors.New("nothing was changed; --yes makes the edit without asking")
		}
		if err := plan.Apply(); err != nil {
			return err
		}
	}
	if o.format.name == "json" {
		err = a.printer().JSON(plan.Result)
	} else {
		err = errors.Join(report.ImportWarnings(report.NewPrinter(a.Err), plan.Warnings), report.Adopted(shown, &plan.Result))
	}
	return cmp.Or(err, foundUnless(plan.Count(adopt.StatusFailed) == 0))
}

func (a *app) planAdoption(ctx context.Context, path string, o adoptOptions) (*adopt.Plan, error) {
	file, err := client.Read(path)
	if err != nil {
		return nil, err
	} else if o.undo {
		return adopt.PrepareUndo(file)
	}
	ws, err := a.load()
	if err != nil {
		return nil, err
	}
	if o.Configs, err = a.absoluteConfigs(); err != nil {
		return nil, err
	}
	// A desktop client does not have the shell's PATH, so it is given the absolute path of the program.
	if o.Program, err = exec.LookPath(os.Args[0]); err == nil {
		o.Program, err = filepath.Abs(o.Program)
	}
	if err != nil {
		return nil, fmt.Errorf("find the path of dogwood: %w", err)
	}
	o.Version = version()
	return adopt.Prepare(ctx, file, ws, o.Options)
}

// agrees asks a question. An interrupt, or the end of the input, is a no.
func (a *app) agrees(ctx context.Context, question string) bool {
	_, _ = fmt.Fprintf(a.Err, "\n%s? [y/N] ", report.Safe(question)) // If the prompt cannot be written, nobody will answer yes.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

// importServers is import tools for a client's settings.
func (a *app) importServers(ctx context.Context, file *client.File, o importToolsOptions) error {
	if o.Upstream != "" || o.Prefix != "" {
		return errors.New("a client's settings name their servers, so --upstream and --prefix do not go with them")
	}
	ws, _, err := a.loadWithProblems() // Rules may be written ahead of their tools.
	if err != nil {
		return err
	}
	servers, imported, err := adopt.Import(ctx, file, ws, o.Update)
	if err != nil {
		return err
	}
	err = report.AdoptionPlan(report.NewPrinter(a.Err), servers)
	if len(imported.Tools) > 0 || o.format.name == "json" {
		err = cmp.Or(err, a.showImport(imported, o.format))
	}
	return cmp.Or(err, foundUnless(servers.Count(adopt.StatusFailed) == 0))
}
