package cli

import "github.com/spf13/cobra"

func newServe(*app) *cobra.Command { return group("serve", "Not built yet", "") }
