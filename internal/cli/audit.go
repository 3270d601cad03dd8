package cli

import "github.com/spf13/cobra"

func newAudit(*app) *cobra.Command { return group("audit", "Not built yet", "") }
