// Package cli is the command line. Each command has a file, which reads flags, calls one package and hands the result
// to report.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/report"
)

// Streams are a command's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// errFound is returned by a command that ran, found a problem and has already reported it. It gives exit code 1. Any
// other error means that the command could not run, and gives exit code 2.
var errFound = errors.New("found something")

// foundUnless returns errFound unless ok.
func foundUnless(ok bool) error {
	if ok {
		return nil
	}
	return errFound
}

// stamp is the version that a release build sets with -ldflags -X.
var stamp string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && stamp == "" {
		return info.Main.Version
	}
	return stamp
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, args []string, streams Streams) int {
	root := newRoot(&app{Streams: streams})
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return 1
	}
	report.Failure(report.NewPrinter(streams.Err), err)
	return 2
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "dogwood",
		Short: "Rules between AI agents and their tools",
		Long: `Dogwood checks tool contracts and Cedar policies in CI, and enforces them in production.

Exit codes: 0 all is well, 1 the command found something, 2 it could not run.`,
		Example:       "  dogwood init\n  dogwood check\n  dogwood serve --mock",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVarP(&a.directory, "directory", "C", "", "the workspace `folder` (default: the nearest one upward)")
	root.PersistentFlags().StringArrayVar(&a.configs, "config", nil, "a `file` of settings to merge over dogwood.yaml; repeatable")
	root.AddCommand(
		newInit(a), newAdopt(a), newCheck(a), newLint(a), newFmt(a), newTest(a), newExplain(a), newProve(a), newReplay(a),
		newDiff(a), newPublish(a), newSuggest(a), newImport(a), newExport(a), newRegress(a),
		newLSP(a), newServe(a), newHook(a), newLogin(a), newApprovals(a), newAudit(a),
	)
	return root
}

// group makes a command that only holds others. Alone, or with a word that it
// does not know, it fails: cobra's default is to print help and exit 0.
func group(use, short, example string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Example: example, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return fmt.Errorf("%s needs a subcommand; see %s --help", cmd.Name(), cmd.CommandPath())
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// Tree returns every command, cobra's own included, for checking the manual against.
func Tree() *cobra.Command {
	root := newRoot(&app{})
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

// oneArgument is cobra.ExactArgs(1), with a message that says what to give.
func oneArgument(message string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New(message)
		}
		return nil
	}
}
