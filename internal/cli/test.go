package cli

import "github.com/spf13/cobra"

func newTest(*app) *cobra.Command { return group("test", "Not built yet", "") }
