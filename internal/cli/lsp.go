package cli

import (
	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/lsp"
)

func newLSP(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Run the language server for editors",
		Long: `An editor starts this command, and talks to it on standard input and output. It shows lint findings
and failing tests as you type, and offers completion, hover and go to definition.`,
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
	cmd.Flags().Bool("stdio", true, "has no effect, and is accepted because some editors pass it")
	return cmd
}
