package cli

import "github.com/spf13/cobra"

func newExplain(*app) *cobra.Command { return group("explain", "Not built yet", "") }
