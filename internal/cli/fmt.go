package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/cedarfmt"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func newFmt(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt [PATH...]",
		Short: "Format Cedar files, and keep their comments",
		Long: `Fmt rewrites the white space in the files under policies/, or in the files and folders
that you name. If any of them does not parse, it changes none.`,
		Example: "  dogwood fmt\n  dogwood fmt --check",
	}
	format := formatFlag(cmd)
	check := cmd.Flags().Bool("check", false, "change nothing, and exit 1 if a file needs formatting")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		paths, err := a.cedarFiles(paths)
		if err != nil {
			return err
		}
		result, err := cedarfmt.Files(paths, *check)
		if err != nil {
			return err
		}
		if err := report.Render(a.printer(), format.name, "", report.Format(result)); err != nil {
			return err
		}
		return foundUnless(!*check || len(result.Changed) == 0)
	}
	return cmd
}

// cedarFiles replaces each folder in paths with its Cedar files. With no paths, it uses the workspace's policies
// folder.
func (a *app) cedarFiles(paths []string) (files []string, err error) {
	if len(paths) == 0 {
		dir, err := a.root()
		if err != nil {
			return nil, err
		}
		here, _ := os.Getwd()
		if near, err := filepath.Rel(here, dir); err == nil {
			dir = near
		}
		paths = []string{filepath.Join(dir, "policies")}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		names, problems := workspace.List(os.DirFS(path), ".", ".cedar")
		if err := problems.Err(); err != nil {
			return nil, err
		}
		for _, name := range names {
			files = append(files, filepath.Join(path, name))
		}
	}
	if len(files) == 0 {
		return nil, errors.New("there is no .cedar file to lay out; name one, or name the workspace with -C")
	}
	return files, nil
}
