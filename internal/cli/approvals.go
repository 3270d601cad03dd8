package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

func newApprovals(a *app) *cobra.Command {
	var server string
	connect := func(cmd *cobra.Command) (approvalQueue, func(), error) {
		return a.openApprovals(server, cmd.Flags().Changed("server"))
	}
	cmd := group("approvals", "List, approve and reject the calls that wait for a person",
		"  dogwood approvals list\n  dogwood approvals approve ID --server https://gateway.example.com",
		newListApprovals(a, connect),
		newAnswerApproval(a, connect, "approve", "Let a waiting call run once"),
		newAnswerApproval(a, connect, "reject", "Refuse a waiting call"),
	)
	cmd.Long = cmd.Short + `.

In a workspace that has state and no auth.jwt, these commands use that state, and need no gateway.
Elsewhere, or with --server or DOGWOOD_TOKEN, they ask a gateway. They send it DOGWOOD_TOKEN,
or else this machine's local approver token.`
	cmd.PersistentFlags().StringVar(&server, "server", "http://"+settings.DefaultListen, "the gateway's `URL`")
	return cmd
}

func newListApprovals(a *app, connect func(*cobra.Command) (approvalQueue, func(), error)) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "Show the waiting calls, with their exact arguments",
		Example: "  dogwood approvals list --format json", Args: cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, done, err := connect(cmd)
		if err != nil {
			return err
		}
		defer done()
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

func newAnswerApproval(a *app, connect func(*cobra.Command) (approvalQueue, func(), error), verb, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " ID", Short: short,
		Example: "  dogwood approvals " + verb + ` ID --reason "checked with the customer"`,
		Args:    oneArgument(verb + " takes one approval's id; dogwood approvals list shows them"),
	}
	format := formatFlag(cmd)
	reason := cmd.Flags().String("reason", "", "why, in a few words of `text`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, done, err := connect(cmd)
		if err != nil {
			return err
		}
		defer done()
		approval, err := client.AnswerApproval(cmd.Context(), args[0], verb == "approve", *reason)
		if err != nil {
			return err
		}
		if format.name == "json" {
			return a.printer().JSON(approval)
		}
		return report.ApprovalAnswered(a.printer(), approval)
	}
	return cmd
}
