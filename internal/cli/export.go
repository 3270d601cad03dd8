package cli

import "github.com/spf13/cobra"

func newExport(*app) *cobra.Command { return group("export", "Not built yet", "") }
