package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

type explainOptions struct {
	step             policytest.Step
	args, given, now string
	tags             []string
	format           *format
}

func newExplain(a *app) *cobra.Command {
	o := &explainOptions{}
	cmd := &cobra.Command{
		Use:   "explain TOOL",
		Short: "Show how one call is decided",
		Long: `Explain decides one call and shows every stage. For each policy that could apply, it shows the first
condition that failed and the values that it read. No tool runs. The exit code is 1 if the call is denied.`,
		Example: `  dogwood explain query_order --agent support --user u1 --tenant acme \
    --args '{"order_id": "20230415-001", "user_id": "u1", "tenant_id": "acme"}'
  dogwood explain refund_order@1 --role normal_user --args - --given '{totals: {refunded: 480}}' < arguments.json`,
		Args: cobra.ExactArgs(1),
		RunE: a.withWorkspace(func(cmd *cobra.Command, args []string, ws *workspace.Workspace) error {
			if err := a.completeCall(ws, o, args[0], cmd.Flags().Changed("agent")); err != nil {
				return err
			}
			explanation, err := policytest.Explain(cmd.Context(), ws, &o.step)
			if err != nil {
				return err
			}
			return a.conclude(o.format, ws.Dir, report.Explanation(explanation), explanation.Decision != policytest.Deny)
		}),
	}
	flags, caller := cmd.Flags(), &o.step.Caller
	flags.StringVar(&o.args, "args", "{}", "the arguments as `JSON`; - reads them from standard input")
	flags.StringVar(&caller.Agent, "agent", "", "the agent's `id` (default: the only one that has the tool)")
	flags.StringVar(&caller.User, "user", "", "the user's `id`")
	flags.StringVar(&caller.Tenant, "tenant", "", "the user's tenant `id`")
	flags.StringSliceVar(&caller.Roles, "role", nil, "a `role` of the user; repeatable")
	flags.StringArrayVar(&o.tags, "tag", nil, "a context tag, as `name=value`; repeatable")
	flags.StringVar(&o.step.RequestID, "request-id", "", "the request `id`, if it is sent beside the arguments")
	flags.StringVar(&o.given, "given", "", "what the session already knows, in `YAML` or JSON: facts, called and totals, as in a test")
	flags.StringVar(&o.now, "now", "", "the `time` of the call, such as 2026-01-31T09:00:00Z (default: the present)")
	o.format = formatFlag(cmd)
	return cmd
}

// completeCall fills in the parts of the call that flags give as text.
func (a *app) completeCall(ws *workspace.Workspace, o *explainOptions, tool string, hasAgent bool) (err error) {
	step := &o.step
	if ws.Empty() {
		return fmt.Errorf("there are no contracts or policies in %s; name the workspace with -C", ws.Dir)
	}
	if step.Tool, step.Version, err = contract.SplitPin(tool); err != nil {
		return err
	}
	if o.args == "-" {
		file, problems := source.Read("stdin", a.In)
		if file == nil {
			return problems
		}
		o.args = file.Text
	}
	// Text that is not JSON is a quoting mistake at the shell. Everything else, duplicate keys too, is for the engine
	// to judge.
	if step.Args = jsonvalue.Raw(o.args); !step.Args.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return errors.New(`--args is not JSON; write it in single quotes, like '{"order_id": "A1"}'`)
	}
	step.Tags = map[string]string{}
	for _, tag := range o.tags {
		name, value, ok := strings.Cut(tag, "=")
		if !ok {
			return fmt.Errorf("--tag %s: write it as name=value", tag)
		}
		step.Tags[name] = value
	}
	if o.now != "" {
		if step.Now, err = source.ParseTime(o.now); err != nil {
			return fmt.Errorf("--now: %w", err)
		}
	}
	documents, problems := source.ParseYAML(&source.File{Name: "--given", Text: o.given})
	r := source.Reader{Problems: problems}
	for _, document := range documents {
		step.Given = policytest.ReadGiven(&r, ws, document)
	}
	if err := r.Problems.Err(); err != nil || hasAgent {
		return err
	}
	step.Caller.Agent, err = soleAgent(ws, step.Tool)
	return err
}

// soleAgent finds the agent that is meant when none is named.
func soleAgent(ws *workspace.Workspace, tool string) (string, error) {
	var agents []string
	for _, agent := range ws.Settings.Agents {
		if ws.Served(agent.ID, tool) != nil {
			agents = append(agents, agent.ID)
		}
	}
	switch {
	case len(agents) > 1:
		return "", fmt.Errorf("several agents have %s; add --agent with one of %s", tool, strings.Join(agents, ", "))
	case len(agents) == 1:
		return agents[0], nil
	case len(ws.Settings.Agents) > 0: // No agent has the tool, so each would get the same refusal.
		return ws.Settings.Agents[0].ID, nil
	}
	return "", nil
}
