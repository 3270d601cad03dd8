package cli

import "github.com/spf13/cobra"

func newRegress(*app) *cobra.Command { return group("regress", "Not built yet", "") }
