package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/assembly"
	"github.com/dogwood-cli/dogwood/internal/hook"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

type hookOptions struct {
	*app
	project string
	observe bool
}

func newHook(a *app) *cobra.Command {
	o, hosts := &hookOptions{app: a}, strings.Join(hook.Hosts(), ", ")
	command := func(use, short, example string, run func(cmd *cobra.Command, host string) error) *cobra.Command {
		return &cobra.Command{
			Use: use + " HOST", Short: short, Example: example, ValidArgs: hook.Hosts(), Args: oneArgument(use + " takes one host: " + hosts),
			RunE: func(cmd *cobra.Command, args []string) error { return run(cmd, args[0]) },
		}
	}
	cmd := command("hook", "Enforce the workspace on a coding agent's own tools", "  dogwood hook install claude-code\n  dogwood hook uninstall claude-code", o.run)
	cmd.Long = `Hook reads one event of a coding agent on standard input, and answers in that agent's protocol.
Any failure is exit 2, which blocks the call. HOST is one of ` + hosts + "."
	install := command("install", "Add the hook to the project's settings for a coding agent", "  dogwood hook install codex --observe", o.install)
	for _, cmd := range []*cobra.Command{cmd, install} {
		cmd.Flags().BoolVar(&o.observe, "observe", false, "let every call run, and record what enforcing would have done")
	}
	cmd.PersistentFlags().StringVar(&o.project, "project", "", "the project's `folder` (default: the nearest git repository upward)")
	cmd.AddCommand(install, command("uninstall", "Take the hook out of the project's settings", "  dogwood hook uninstall codex", o.uninstall))
	return cmd
}

// loadStrict is stricter than a gateway, which withholds a broken tool and reports that in its log.
// Nobody reads a hook's log, so any error stops every call.
func (o *hookOptions) loadStrict() (*workspace.Workspace, error) {
	ws, problems, err := o.loadWithProblems()
	if err != nil {
		return nil, err
	}
	ws.Settings.Observe = ws.Settings.Observe || o.observe
	return ws, cmp.Or(append(problems, ws.Edited()...).Err(), assembly.Unusable(ws, problems))
}

func (o *hookOptions) run(cmd *cobra.Command, host string) error {
	dir, err := o.root()
	if err != nil {
		return err
	}
	project := cmp.Or(o.project, os.Getenv("CLAUDE_PROJECT_DIR")) // All hosts but Codex set it.
	if project == "" {
		project = hook.ProjectOf(dir, dir)
	}
	if project, err = filepath.Abs(project); err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(o.Err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return hook.Run(cmd.Context(), hook.Config{Host: host, Project: project, Load: o.loadStrict, In: o.In, Out: o.Out, Logger: logger})
}

// projectHere returns the project whose settings are edited.
func (o *hookOptions) projectHere(workspace string) (string, error) {
	dir, err := filepath.Abs(o.project)
	if err != nil {
		return "", err
	} else if o.project == "" {
		return hook.ProjectOf(dir, workspace), nil
	} else if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("--project %s: there is no such folder", o.project)
	}
	return dir, nil
}

func (o *hookOptions) install(_ *cobra.Command, host string) error {
	ws, err := o.loadStrict()
	if err != nil {
		return err
	}
	command := hook.Command{Workspace: ws.Dir, Host: host, Observe: o.observe}
	if command.Project, err = o.projectHere(ws.Dir); err != nil {
		return err
	}
	if command.Program, err = thisProgram(); err != nil {
		return err
	}
	if command.Configs, err = o.absoluteConfigs(); err != nil {
		return err
	}
	edit, err := hook.Install(command)
	if err != nil {
		return err
	}
	return report.HookInstalled(o.printer(), edit)
}

// thisProgram prefers the name on the PATH, which a package manager keeps through upgrades.
func thisProgram() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	onPath, _ := exec.LookPath("dogwood")
	ours, _ := os.Stat(program)
	if theirs, err := os.Stat(onPath); err == nil && filepath.IsAbs(onPath) && os.SameFile(ours, theirs) {
		return onPath, nil
	}
	return program, nil
}

func (o *hookOptions) uninstall(_ *cobra.Command, host string) error {
	dir, _ := o.root() // The hook must be removable after its workspace is gone.
	project, err := o.projectHere(dir)
	if err != nil {
		return err
	}
	edit, err := hook.Uninstall(host, project)
	if err != nil {
		return err
	}
	return report.HookUninstalled(o.printer(), edit)
}
