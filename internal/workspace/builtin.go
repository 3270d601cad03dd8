package workspace

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// loadBuiltIns adds each MCP upstream's built-in contracts to the tools. Rules that were written for the upstream's
// own tools may not compile for a built-in contract. That is not an error: the contract is put in Barred, and every
// call of it is refused.
func (w *Workspace) loadBuiltIns(loader *contract.Loader, applied map[*contract.Match][]*contract.Contract) {
	for _, upstream := range w.Settings.Upstreams {
		if upstream.MCP == nil {
			continue
		}
		for _, method := range []string{contract.ReadResource, contract.GetPrompt} {
			c, matches, problems := loader.LoadBuiltIn(upstream.Name, method, w.Matches)
			if problems.HasErrors() {
				c, _, _ = loader.LoadBuiltIn(upstream.Name, method, nil)
				w.bar(&Tool{Contract: c, Cedar: c.PolicyTool()}, problems)
				continue
			}
			w.Tools = append(w.Tools, &Tool{Contract: c, Cedar: c.PolicyTool()})
			for _, match := range matches {
				applied[match] = append(applied[match], c)
			}
		}
	}
}

// compilePolicies gives each tool its program.
func (w *Workspace) compilePolicies() source.Diagnostics {
	programs, problems := w.Policies.Compile(w.PolicyEnvironment())
	if written := w.Written(); len(problems) > 0 && len(written.Tools) < len(w.Tools) {
		if fitting, others := w.Policies.Compile(written.PolicyEnvironment()); len(others) == 0 {
			for _, tool := range w.Tools {
				if tool.BuiltIn != "" {
					w.bar(tool, problems)
				}
			}
			w.Tools, w.versions, programs, problems = written.Tools, written.versions, fitting, nil
		}
	}
	for i, tool := range w.Tools {
		tool.Policy = programs[i]
	}
	return problems
}

// Barred is a built-in contract for which some rule does not compile. Every call of it is refused.
type Barred struct {
	*Tool
	Why source.Diagnostic
}

func (w *Workspace) bar(tool *Tool, problems source.Diagnostics) {
	none, _ := new(policy.Set).Compile(policy.Environment{Tools: []*policy.Tool{tool.Cedar}})
	tool.Policy, w.Barred[tool.Name] = none[0], Barred{tool, problems[0]}
}

// Written returns the workspace without its built-in contracts.
func (w *Workspace) Written() *Workspace {
	return w.WithTools(slices.DeleteFunc(slices.Clone(w.Tools), func(tool *Tool) bool { return tool.BuiltIn != "" }))
}

// NameOf returns the name of the contract for one of an upstream's tools. If there is
// none, it returns a name that no contract has.
func (w *Workspace) NameOf(upstream, tool string) string {
	runs := func(t *Tool) bool { return t.Upstream.Name == upstream && t.Upstream.Tool == tool && t.BuiltIn == "" }
	if slices.ContainsFunc(w.versions[tool], runs) {
		return tool
	}
	if at := slices.IndexFunc(w.Tools, runs); at >= 0 {
		return w.Tools[at].Name
	}
	// A contract that is broken or gone may be this tool's, under another name.
	isLost := func(name string) bool { return w.versions[name] == nil && w.Barred[name].Tool == nil }
	if w.versions[tool] != nil || w.Barred[tool].Tool != nil || w.ContractFor(tool) != tool && slices.ContainsFunc(w.loaded, isLost) {
		return upstream + ":" + tool
	}
	return tool
}

// isQualified reports whether a name has the form UPSTREAM:TOOL, which NameOf gives to a tool that must be refused.
func (w *Workspace) isQualified(name string) bool {
	return slices.ContainsFunc(w.Settings.Upstreams, func(u settings.Upstream) bool { return strings.HasPrefix(name, u.Name+":") })
}
