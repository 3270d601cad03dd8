package workspace

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Disables reports whether the settings turn off a pack's check, test or proof.
func (w *Workspace) Disables(id string) bool { return slices.Contains(w.Settings.Disable, id) }

// withoutDisabledRules returns a pack's contract or match document without the rules that the settings turn off.
func (w *Workspace) withoutDisabledRules(document *source.Node) *source.Node {
	if !w.inPack(document.Pos.File.Name) {
		return document
	}
	trimmed := *document
	trimmed.Fields = slices.Clone(document.Fields)
	for _, key := range []string{"rules", "result_rules"} {
		if field := trimmed.Field(key); field != nil && field.Value.Is(source.List) {
			list := *field.Value
			list.Items = slices.DeleteFunc(slices.Clone(list.Items), func(rule *source.Node) bool {
				w.packIDs = append(w.packIDs, rule.Get("id").Scalar())
				return w.Disables(rule.Get("id").Scalar())
			})
			field.Value = &list
		}
	}
	return &trimmed
}

// dropUnusedPackPolicies drops the packs' policies that the settings turn off, and those for tools that the workspace
// does not have.
func (w *Workspace) dropUnusedPackPolicies() {
	w.Policies.Policies = slices.DeleteFunc(w.Policies.Policies, func(p *policy.Policy) bool {
		if !w.inPack(p.Pos.File.Name) {
			return false
		}
		w.packIDs = append(w.packIDs, p.ID)
		return w.Disables(p.ID) || !w.MayReach(p)
	})
}

// MayReach reports whether a policy could apply to any tool of the workspace, judging by the tools and groups that it
// names.
func (w *Workspace) MayReach(p *policy.Policy) bool {
	for _, target := range p.Reach.Targets {
		id := string(target.ID)
		if target.Type == policy.ToolEntity && w.versions[id] != nil ||
			target.Type != policy.ToolEntity && slices.ContainsFunc(w.Tools, func(tool *Tool) bool { return slices.Contains(tool.Groups, id) }) {
			return true
		}
	}
	return p.Reach.Targets == nil
}

// checkDisabled refuses an id under disable that no pack has, since its author would wrongly believe that something
// is turned off.
func (w *Workspace) checkDisabled(r *source.Reader) {
	if len(w.Settings.Disable) == 0 || len(w.Withheld) > 0 || r.Problems.HasErrors() {
		return
	}
	known := slices.DeleteFunc(append(w.packIDs, w.packTestNames()...), func(id string) bool { return id == "" })
	for _, item := range r.List(w.Settings.Node.Get("disable")) {
		if !slices.Contains(known, item.Text) {
			r.Fail(item.Pos, "pack", fmt.Sprintf("no pack has a policy, rule, test or proof %.80q", item.Text), source.Suggest(item.Text, known))
		}
	}
}

func (w *Workspace) packTestNames() (names []string) {
	files, _ := w.List("tests", yamlExtensions...) // The step that runs them reports the problems.
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return !w.inPack(name) }) {
		var documents []*source.Node
		if file, _ := source.ReadFile(w.Files, name); file != nil {
			documents, _ = source.Parse(file)
		}
		for _, document := range documents {
			for _, item := range slices.Concat(document.Get("tests").Elements(), document.Get("proofs").Elements()) {
				names = append(names, item.Get("name").Scalar())
			}
		}
	}
	return names
}
