package cli

import "github.com/spf13/cobra"

// Tree returns every command, cobra's own included, for checking the manual against.
func Tree() *cobra.Command {
	root := newRoot(&app{})
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}
