package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// app is what every command shares: the streams and the global flags.
type app struct {
	Streams
	directory string
	configs   []string
}

// printer writes a command's results.
func (a *app) printer() *report.Printer { return report.NewPrinter(a.Out) }

// root returns the workspace's folder, as an absolute path.
func (a *app) root() (string, error) {
	dir, err := filepath.Abs(a.directory)
	if err != nil {
		return "", err
	}
	if a.directory == "" {
		return workspace.Find(dir), nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("-C %s: there is no such folder", a.directory)
	}
	return dir, nil
}

// absoluteConfigs returns the --config files as absolute paths, for a command that will run in another folder.
func (a *app) absoluteConfigs() (configs []string, err error) {
	for _, config := range a.configs {
		if config, err = filepath.Abs(config); err != nil {
			return nil, err
		}
		configs = append(configs, config)
	}
	return configs, nil
}

// settings reads the settings alone, so that a broken contract does not stop a
// command that has no use for it.
func (a *app) settings() (dir string, chosen *settings.Settings, err error) {
	if dir, err = a.root(); err != nil {
		return "", nil, err
	}
	chosen, problems := settings.Load(os.DirFS(dir), a.configs)
	if err := problems.Err(); err != nil {
		return "", nil, err
	}
	return dir, chosen, overrideFromEnvironment(chosen)
}

// loadWithProblems reads the workspace with its problems, for commands that report them.
func (a *app) loadWithProblems() (*workspace.Workspace, source.Diagnostics, error) {
	dir, err := a.root()
	if err != nil {
		return nil, nil, err
	}
	for _, config := range a.configs {
		if _, err := os.Stat(config); err != nil {
			return nil, nil, fmt.Errorf("--config: %w", err)
		}
	}
	ws, problems := workspace.Load(dir, a.configs)
	return ws, problems, overrideFromEnvironment(ws.Settings)
}

// load reads the workspace. If it has errors, the command cannot run.
func (a *app) load() (*workspace.Workspace, error) {
	ws, problems, err := a.loadWithProblems()
	if err != nil {
		return nil, err
	}
	return ws, problems.Err()
}

// withWorkspace makes a command of a function that needs the workspace.
func (a *app) withWorkspace(run func(*cobra.Command, []string, *workspace.Workspace) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ws, err := a.load()
		if err != nil {
			return err
		}
		return run(cmd, args, ws)
	}
}

// conclude shows a gate's result, and returns errFound if the gate did not pass.
func (a *app) conclude(f *format, dir string, view report.View, ok bool) error {
	return cmp.Or(report.Render(a.printer(), f.name, dir, view), foundUnless(ok))
}

// format is the value of --format.
type format struct {
	name    string
	choices []string
}

// gateFormats are the formats that the gates have beside text and json.
var gateFormats = []string{"junit", "sarif", "github", "markdown"}

// formatFlag gives a command --format, with text, json and any more.
func formatFlag(cmd *cobra.Command, more ...string) *format {
	f := &format{name: "text", choices: append([]string{"text", "json"}, more...)}
	cmd.Flags().Var(f, "format", "output format: "+strings.Join(f.choices, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(f.choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *format) String() string { return f.name }
func (f *format) Type() string   { return "string" }

func (f *format) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return fmt.Errorf("use one of %s", strings.Join(f.choices, ", "))
	}
	f.name = name
	return nil
}
