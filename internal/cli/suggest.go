package cli

import "github.com/spf13/cobra"

func newSuggest(*app) *cobra.Command { return group("suggest", "Not built yet", "") }
