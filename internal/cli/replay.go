package cli

import "github.com/spf13/cobra"

func newReplay(*app) *cobra.Command { return group("replay", "Not built yet", "") }
