package cli

import "github.com/spf13/cobra"

func newImport(*app) *cobra.Command { return group("import", "Not built yet", "") }
