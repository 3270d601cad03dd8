package cli

import "github.com/spf13/cobra"

func newInit(*app) *cobra.Command { return group("init", "Not built yet", "") }
