package cli

import "github.com/spf13/cobra"

func newApprovals(*app) *cobra.Command { return group("approvals", "Not built yet", "") }
