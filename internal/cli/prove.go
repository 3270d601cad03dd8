package cli

import "github.com/spf13/cobra"

func newProve(*app) *cobra.Command { return group("prove", "Not built yet", "") }
