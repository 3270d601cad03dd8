package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/runtime/upstream/oauth"
)

func newLogin(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login UPSTREAM",
		Short: "Sign in to an MCP server",
		Long: `Login prints an address to open in a browser on this machine, and waits while you sign in there.
The upstream needs oauth: {grant: login}. Its tokens are kept in your configuration folder, where
the gateway finds and renews them.`,
		Example: "  dogwood login tickets",
		Args:    cobra.ExactArgs(1),
	}
	port := cmd.Flags().Int("port", 0, "the loopback `port` that the browser comes back to (default: any free one)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, chosen, err := a.settings()
		if err != nil {
			return err
		}
		for _, upstream := range chosen.Upstreams {
			if upstream.Name != args[0] {
				continue
			}
			out := a.printer()
			file, err := oauth.Login(cmd.Context(), upstream, *port, func(address string) {
				out.Linef("Open this address in a browser:")
				out.Linef("  %s", address)
				_ = out.Flush() // The last Flush reports a failure.
			})
			if err != nil {
				return err
			}
			out.Linef("Signed in to %s. The tokens are in %s.", upstream.Name, file)
			return out.Flush()
		}
		return fmt.Errorf("the settings have no upstream named %q", args[0])
	}
	return cmd
}
