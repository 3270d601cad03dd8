package cli

import (
	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/lsp"
)

func newLSP(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor, over the Language Server Protocol",
		Long: `An editor starts this, and talks to it on standard input and output. It reports what lint and
the tests find in unsaved text, and completes, explains and finds the workspace's names.`,
		Example: "  dogwood lsp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := a.root()
			if err != nil {
				return err
			}
			return foundUnless(lsp.Serve(cmd.Context(), a.In, a.Out, lsp.Options{Dir: dir, Configs: a.configs}))
		},
	}
	cmd.Flags().Bool("stdio", true, "use standard input and output, as it always does; some editors pass this")
	return cmd
}
