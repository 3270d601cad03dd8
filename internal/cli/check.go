package cli

import "github.com/spf13/cobra"

func newCheck(*app) *cobra.Command { return group("check", "Not built yet", "") }
