package cli

import "github.com/spf13/cobra"

func newDiff(*app) *cobra.Command { return group("diff", "Not built yet", "") }
