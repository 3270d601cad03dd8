package cli

import "github.com/spf13/cobra"

func newLint(*app) *cobra.Command { return group("lint", "Not built yet", "") }
