package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/export"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/report"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

var errNothingToExport = errors.New("the workspace has no contracts: write one, or run dogwood import tools")

func newExport(a *app) *cobra.Command {
	var commands []*cobra.Command
	for _, provider := range export.Formats {
		commands = append(commands, newExportTools(a, provider))
	}
	return group("export", "Print a provider's tool list, or a tool's Cedar schema",
		"  dogwood export openai --agent support\n  dogwood export cedar-schema refund_order",
		append(commands, newExportCedar(a))...)
}

func newExportTools(a *app, provider string) *cobra.Command {
	var caller decide.Caller
	cmd := &cobra.Command{
		Use:     provider,
		Short:   "Print the tools that a model would be shown, in the " + provider + " format",
		Example: "  dogwood export " + provider + " --agent support --role normal_user > tools.json",
		Args:    cobra.NoArgs,
		RunE: a.withWorkspace(func(_ *cobra.Command, _ []string, ws *workspace.Workspace) error {
			tools, err := a.toolsToExport(ws, caller)
			if err != nil {
				return err
			}
			list, err := export.Tools(provider, tools)
			if err != nil {
				return err
			}
			return a.printer().JSON(list)
		}),
	}
	cmd.Flags().StringVar(&caller.Agent, "agent", "", "the `id` of the agent that asks (default: any agent)")
	cmd.Flags().StringSliceVar(&caller.Roles, "role", nil, "a `role` of the user; repeatable")
	formatFlag(cmd) // A tool list is JSON in either format.
	return cmd
}

func (a *app) toolsToExport(ws *workspace.Workspace, caller decide.Caller) ([]*contract.Contract, error) {
	var tools []*contract.Contract
	switch {
	case len(ws.Tools) == 0:
		return nil, errNothingToExport
	case caller.Agent == "":
		tools = export.Catalogue(ws, caller.Roles)
	case !ws.KnowsAgent(caller.Agent):
		var known []string
		for _, agent := range ws.Settings.Agents {
			known = append(known, agent.ID)
		}
		return nil, fmt.Errorf("there is no agent %s: %s", caller.Agent, source.Suggest(caller.Agent, known))
	default:
		tools = decide.Tools(ws, caller, "")
	}
	var warnings []string
	if len(tools) == 0 {
		warnings = append(warnings, "this caller is shown no tool: its roles exclude them, or no permit can match")
	} else if len(ws.Policies.Policies) == 0 {
		warnings = append(warnings, "there are no policies yet, so the gateway would show none of these tools")
	}
	return tools, report.ImportWarnings(report.NewPrinter(a.Err), warnings)
}

func newExportCedar(a *app) *cobra.Command {
	var onlyPolicies bool
	cmd := &cobra.Command{
		Use:   "cedar-schema TOOL[@VERSION]",
		Short: "Print the Cedar schema of a tool's calls, for Cedar's own tools",
		Example: `  dogwood export cedar-schema refund_order > refund.cedarschema
  dogwood export cedar-schema refund_order --policies > refund.cedar
  cedar validate --schema refund.cedarschema --policies refund.cedar`,
		Args: oneArgument("name one tool: each has a schema of its own"),
	}
	cmd.Flags().BoolVar(&onlyPolicies, "policies", false, "print the policies that can apply to the tool instead")
	format := formatFlag(cmd)
	cmd.RunE = a.withWorkspace(func(_ *cobra.Command, args []string, ws *workspace.Workspace) error {
		tool, err := toolToExport(ws, args[0])
		if err != nil {
			return err
		}
		var policies []string
		for _, applicable := range analysis.Applicable(tool.Policy) {
			policies = append(policies, applicable.Text()+"\n")
		}
		printer, schema := a.printer(), policy.Schema(tool.Cedar, ws.Settings.Vars)
		switch {
		case format.name == "json":
			return printer.JSON(map[string]string{"tool": tool.ID(), "schema": schema, "policies": strings.Join(policies, "\n")})
		case onlyPolicies:
			_, err = fmt.Fprint(a.Out, strings.Join(policies, "\n"))
		default:
			_, err = fmt.Fprint(a.Out, schema)
		}
		return err
	})
	return cmd
}

func toolToExport(ws *workspace.Workspace, wanted string) (*workspace.Tool, error) {
	name, pin, err := contract.SplitPin(wanted)
	switch {
	case err != nil:
		return nil, err
	case len(ws.Tools) == 0:
		return nil, errNothingToExport
	case ws.Versions(name) == nil:
		return nil, fmt.Errorf("there is no tool %s: %s", name, source.Suggest(name, ws.Names()))
	}
	if tool := workspace.Highest(ws.Versions(name), pin); tool != nil {
		return tool, nil
	}
	return nil, fmt.Errorf("%s has no version %s", name, pin)
}
