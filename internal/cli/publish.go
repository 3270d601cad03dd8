package cli

import "github.com/spf13/cobra"

func newPublish(*app) *cobra.Command { return group("publish", "Not built yet", "") }
