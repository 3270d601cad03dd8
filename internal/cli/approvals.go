package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/gateway"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func newApprovals(a *app) *cobra.Command {
	var server string
	connect := func() (*gateway.Client, error) { return gateway.NewClient(server, os.Getenv("DOGWOOD_TOKEN")) }
	cmd := group("approvals", "List, approve and reject the calls that wait for a person",
		"  dogwood approvals list\n  dogwood approvals approve ID --server https://gateway.example.com",
		newListApprovals(a, connect),
		newSettleApproval(a, connect, "approve", "Let a waiting call run once"),
		newSettleApproval(a, connect, "reject", "Refuse a waiting call"),
	)
	cmd.Long = cmd.Short + ".\n\nThe token is DOGWOOD_TOKEN; without it, that of this machine's gateway."
	cmd.PersistentFlags().StringVar(&server, "server", "http://"+settings.DefaultListen, "the gateway's `URL`")
	return cmd
}

func newListApprovals(a *app, connect func() (*gateway.Client, error)) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "Show the waiting calls, with their exact arguments",
		Example: "  dogwood approvals list --format json", Args: cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		queue, err := client.Approvals(cmd.Context())
		if err != nil {
			return err
		}
		if format.name == "json" {
			return a.printer().JSON(queue)
		}
		return report.Approvals(a.printer(), queue.Approvals, time.Now())
	}
	return cmd
}

func newSettleApproval(a *app, connect func() (*gateway.Client, error), verb, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " ID", Short: short,
		Example: "  dogwood approvals " + verb + ` ID --reason "checked with the customer"`,
		Args:    oneArgument(verb + " takes one approval's id; dogwood approvals list shows them"),
	}
	format := formatFlag(cmd)
	reason := cmd.Flags().String("reason", "", "why, in a few words of `text`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := connect()
		if err != nil {
			return err
		}
		approval, err := client.AnswerApproval(cmd.Context(), args[0], verb == "approve", *reason)
		if err != nil {
			return err
		}
		if format.name == "json" {
			return a.printer().JSON(approval)
		}
		return report.Settled(a.printer(), approval)
	}
	return cmd
}
