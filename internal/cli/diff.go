package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/diff"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/gitfs"
)

func newDiff(a *app) *cobra.Command {
	var options diff.Options
	var reason string
	cmd := &cobra.Command{
		Use:   "diff BASE",
		Short: "Show what changed since a git ref or another folder, and whom it breaks",
		Long: `Diff compares the workspace with BASE, which is a git ref or a folder. It also decides the calls in
traces/ under both. A change that may refuse or allow more calls fails until you accept it.`,
		Example: `  dogwood diff origin/main
  dogwood diff origin/main --accept "Support may now refund; agreed with finance"
  dogwood diff ../released --format markdown`,
		Args: oneArgument("name one git ref or folder to compare with, as in dogwood diff origin/main; put a reason in quotes"),
	}
	format := formatFlag(cmd, gateFormats...)
	cmd.Flags().StringVar(&reason, "accept", "", "record the failing changes in dogwood.lock with this `reason`, so that they pass")
	cmd.Flags().BoolVar(&options.Prove, "prove", false, "use z3 to find whether each edited policy allows more or less")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if reason = strings.TrimSpace(reason); cmd.Flags().Changed("accept") && (reason == "" || strings.HasPrefix(reason, "--")) {
			return errors.New("--accept takes a reason, for the reviewer to read")
		}
		head, err := a.load()
		if err != nil {
			return err
		}
		options.BaseName = args[0]
		base, err := a.loadBase(cmd.Context(), head.Dir, options.BaseName)
		if err != nil {
			return err
		}
		if base.Empty() && head.Empty() {
			return fmt.Errorf("neither %s nor %s has contracts or policies; name the workspace with -C", head.Dir, options.BaseName)
		}
		result, err := diff.Run(cmd.Context(), base, head, options)
		if err != nil {
			return err
		}
		if reason != "" && !result.OK() {
			if err := result.Accept(head.Lock, reason).Save(head.Dir); err != nil {
				return err
			}
		}
		return a.conclude(format, head.Dir, report.Diff(result), result.OK())
	}
	return cmd
}

// loadBase reads the workspace to compare with: a folder that holds one, or a git ref.
func (a *app) loadBase(ctx context.Context, headDir, name string) (*workspace.Workspace, error) {
	var base *workspace.Workspace
	var problems source.Diagnostics
	info, err := os.Stat(name)
	isFolder := err == nil && info.IsDir()
	if isFolder {
		dir, err := filepath.Abs(name)
		if err != nil {
			return nil, err
		}
		if head, err := os.Stat(headDir); err == nil && os.SameFile(info, head) {
			return nil, fmt.Errorf("%s is the workspace itself; name a git ref, or another folder", name)
		}
		configs, lacked := a.configsIn(dir, headDir)
		base, problems = workspace.Load(dir, configs)
		if base.LackedConfigs = lacked; base.Empty() && !problems.HasErrors() {
			base = nil // A branch may have the name of some folder, such as docs.
		} else if gitfs.IsRevision(ctx, headDir, name) {
			// Preferring the folder would let a pull request bring its own base.
			return nil, fmt.Errorf("%s is both a git ref and a folder with a workspace; write %[1]s~0 for the ref, or ./%[1]s for the folder", name)
		}
	}
	if base == nil {
		if base, problems, err = a.loadRef(ctx, headDir, name); err != nil && isFolder {
			return nil, fmt.Errorf("the folder %s has no contracts or policies, and is not a git ref either: %w", name, err)
		} else if err != nil {
			return nil, fmt.Errorf("%q is not a folder, and cannot be read as a git ref: %w", name, err)
		}
	}
	// A misplaced file in the base is no error: the pull request may be the one that moves it, and its rules then
	// show as added.
	problems = slices.DeleteFunc(problems, func(d source.Diagnostic) bool { return d.Rule == workspace.RuleMisplaced })
	for i := range problems { // The prefix shows that the problem is in the base, not in the user's files.
		problems[i].File = name + ":" + problems[i].File
		problems[i].Fix = "compare with a base that loads, or mend this one: " + problems[i].Fix
	}
	return base, problems.Err()
}

// loadRef reads a git ref as a base. It leaves out the --config files that the ref does not have, so that today's
// version of one is never used for the base.
func (a *app) loadRef(ctx context.Context, dir, ref string) (*workspace.Workspace, source.Diagnostics, error) {
	base, problems, err := workspace.LoadRevision(ctx, dir, ref, a.configs)
	if err != nil || len(base.LackedConfigs) == 0 {
		return base, problems, err
	}
	lacked := base.LackedConfigs
	rest := slices.DeleteFunc(slices.Clone(a.configs), func(config string) bool { return slices.Contains(lacked, config) })
	if base, problems, err = workspace.LoadRevision(ctx, dir, ref, rest); err == nil {
		base.LackedConfigs = lacked
	}
	return base, problems, err
}

// configsIn returns the --config files for another copy of the workspace. A file inside the workspace is replaced by
// the same file in the copy. If the copy does not have it, it is listed in lacked.
func (a *app) configsIn(dir, headDir string) (configs, lacked []string) {
	for _, config := range a.configs {
		absolute, _ := filepath.Abs(config)
		if name, err := filepath.Rel(headDir, absolute); err != nil || !filepath.IsLocal(name) {
			configs = append(configs, config)
		} else if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			configs = append(configs, filepath.Join(dir, name))
		} else {
			lacked = append(lacked, config)
		}
	}
	return configs, lacked
}
