package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// kept holds the rules that a reload carries over from files that are now gone or empty. A deploy often deletes a
// file before it writes it again, and no call may slip through in between.
type kept struct {
	forbids []*policy.Policy
	matches []*source.Node
	ended   []*policy.Policy // the permits that Without removed
}

// any reports whether policies were carried over or removed, in which case they may name tools that are gone.
func (k kept) any() bool { return len(k.forbids)+len(k.ended) > 0 }

// restrictingKeys are the keys of a match document that can only refuse more calls. Any other key, combined with
// newer files, could allow a call that neither the old rules nor the new ones allow.
var restrictingKeys = []string{"match", "$schema", "lint", "rules", "result_rules", "owner", "tenant", "allowed_roles", "sensitive_fields", "confirm"}

// Keeping returns the workspace with the forbids and match documents added that previous had from files which are now
// gone or empty. It also returns those files' names. It fails if their rules cannot stay in force beside the new
// ones.
func (w *Workspace) Keeping(previous *Workspace) (*Workspace, []string, error) {
	for _, tool := range previous.Tools {
		file := tool.Pos().File.Name
		standIn := Highest(w.VersionsFor(tool.Name), contract.Pin{})
		if standIn != nil && (standIn.Name != tool.Name || standIn.Version.Compare(tool.Version) < 0) && w.lacks(file) {
			return nil, []string{file}, fmt.Errorf("%s would be served in place of %s, without its rules", standIn.ID(), tool.ID())
		}
	}
	var keep kept
	files := map[string]bool{}
	for _, p := range w.lostPolicies(previous) {
		if p.Forbid {
			keep.forbids, files[p.Pos.File.Name] = append(keep.forbids, p), true
		}
	}
	for _, match := range previous.Matches {
		moved := func(other *contract.Match) bool { return jsonvalue.Equal(other.Node.Value(), match.Node.Value()) }
		if file := match.Node.Pos.File.Name; w.lacks(file) && !slices.ContainsFunc(w.Matches, moved) {
			keep.matches, files[file] = append(keep.matches, match.Node), true
		}
	}
	if len(files) == 0 {
		return w, nil, nil
	}
	with, problems := loadKeeping(&source.Reader{}, w.Files, w.Dir, w.Settings.Overlays, nil, keep)
	if !with.Servable() || len(with.Withheld) > len(w.Withheld) {
		return nil, jsonvalue.Keys(files), problems.Err()
	}
	return with, jsonvalue.Keys(files), nil
}

// checkKept refuses a kept match document that could also allow more.
func checkKept(r *source.Reader, document *source.Node) {
	for _, field := range document.Fields {
		if !slices.Contains(restrictingKeys, field.Name) || field.Name == "confirm" && field.Value.Text != "true" {
			r.Fail(field.Pos, "match", "a document that sets "+field.Name+" cannot be kept beside other changes", "restore the file, or send the gateway SIGHUP")
		}
	}
}

// Without returns the workspace without the permits and tools whose files are gone or empty in next. next need not be
// servable.
func (w *Workspace) Without(next *Workspace) *Workspace {
	ended := slices.DeleteFunc(next.lostPolicies(w), func(p *policy.Policy) bool { return p.Forbid })
	stays := map[string]bool{}
	for _, tool := range w.Tools {
		stays[tool.Name] = stays[tool.Name] || tool.BuiltIn != "" || next.versions[tool.Name] != nil || !next.lacks(tool.Pos().File.Name)
	}
	tools := slices.DeleteFunc(slices.Clone(w.Tools), func(tool *Tool) bool { return !stays[tool.Name] })
	if len(ended) == 0 && len(tools) == len(w.Tools) {
		return w
	}
	less := w.WithTools(tools)
	less.Policies = &policy.Set{Policies: slices.DeleteFunc(slices.Clone(w.Policies.Policies), func(p *policy.Policy) bool { return slices.Contains(ended, p) })}
	less.kept.ended, less.digest = ended, less.lazyDigest()
	environment := less.PolicyEnvironment()
	environment.Incomplete = true
	programs, _ := less.Policies.Compile(environment) // These compiled before. If they do not now, they refuse every call.
	for i, tool := range less.Tools {
		copied := *tool
		copied.Policy, less.Tools[i] = programs[i], &copied
	}
	return less.WithTools(less.Tools)
}

// lostPolicies returns those of previous whose file is gone or empty, and which have not moved to another.
func (w *Workspace) lostPolicies(previous *Workspace) (lost []*policy.Policy) {
	present := map[string]bool{}
	for _, p := range w.Policies.Policies {
		present[p.ID], present[p.Text()] = true, true
	}
	for _, p := range previous.Policies.Policies {
		if !present[p.ID] && !present[p.Text()] && w.lacks(p.Pos.File.Name) {
			lost = append(lost, p)
		}
	}
	return lost
}

// lacks reports whether a file is gone or empty.
func (w *Workspace) lacks(name string) bool {
	file, _ := source.ReadFile(w.Files, name)
	return file == nil || strings.TrimSpace(file.Text) == ""
}
