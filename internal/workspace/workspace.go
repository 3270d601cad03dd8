// Package workspace loads the files that users write into one immutable, compiled value.
package workspace

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// Workspace is a team's contracts, policies and settings.
type Workspace struct {
	Dir      string // absolute
	Files    fs.FS
	Settings *settings.Settings
	Lock     *Lock
	Packs    []*Pack

	Tools       []*Tool // every version, by name and then version
	Matches     []*contract.Match
	Policies    *policy.Set
	PolicyFiles []*source.File
	Graph       *graph.Graph                 // what reads what
	Totals      map[string]*contract.Total   // one tool's definition of each
	Facts       []string                     // every fact that a contract remembers or reads
	Labels      map[string][]*contract.Label // every label, with one definition for each of its scopes and windows
	CachedFacts map[string][]string          // the cached tools that store each fact
	KeyedFacts  []string                     // those that are maps

	// Withheld names the tools that are left out because one of their contracts is broken. All of a tool's versions
	// are left out, so that an old one is never served in place of a new one.
	Withheld []string
	Barred   map[string]Barred // built-in contracts whose calls are all refused, by name; they are not in Tools

	// LackedConfigs is set on the base of a diff. It lists the --config files that the base does not have.
	LackedConfigs []string

	versions   map[string][]*Tool
	loaded     []string // the sorted names of the tools that had a contract at load, even if it is broken or was removed since
	agents     map[string]*agentTools
	rollouts   map[string]*settings.Rollout
	compiled   *compiled // nil unless it came from Reload
	kept       kept
	packIDs    []string // the ids of the packs' policies and rules, including those that were dropped
	unservable bool
	digest     func() string
}

// Tool is one version of a tool, with the policies that can apply to it.
type Tool = graph.Tool

// Servable reports whether the only problems, if any, are in the contracts of
// withheld tools. Otherwise rules may be missing, and no call may be decided.
func (w *Workspace) Servable() bool { return !w.unservable }

// Empty reports whether there is no contract or policy at all.
func (w *Workspace) Empty() bool {
	return len(w.Written().Tools)+len(w.Withheld)+len(w.Matches)+len(w.PolicyFiles) == 0
}

// Names returns the tools' names in order.
func (w *Workspace) Names() []string { return jsonvalue.Keys(w.versions) }

// Versions returns a tool's versions, lowest first.
func (w *Workspace) Versions(name string) []*Tool { return w.versions[name] }

// VersionsFor returns the versions of the contract that judges a tool's calls, which may be the default contract.
func (w *Workspace) VersionsFor(tool string) []*Tool { return w.versions[w.ContractFor(tool)] }

// Digest identifies all that decides a call: contracts, policies, vars, agents and rollouts.
func (w *Workspace) Digest() string { return w.digest() }

// Edited returns an error for each published version that has changed since.
// It does not stop a load, so that diff can say what the edit breaks.
func (w *Workspace) Edited() source.Diagnostics {
	var problems source.Diagnostics
	for _, tool := range w.Tools {
		if w.edited(tool) {
			problems = append(problems, tool.Own.Get("version").Pos.Error("published-edit",
				tool.ID()+" is published, and its description, schemas or permission have changed since",
				"restore it, and put the change in a new version"))
		}
	}
	return problems
}

func (w *Workspace) edited(tool *Tool) bool {
	frozen, published := w.Lock.Published[tool.ID()]
	return published && frozen != tool.Digest()
}

// Serving returns the workspace that a gateway serves: this one, with the tools
// that were edited after publishing withheld.
func (w *Workspace) Serving() *Workspace {
	serving := *w
	withheld := map[string]bool{}
	for _, tool := range w.Tools {
		if w.edited(tool) {
			withheld[tool.Name] = true
		}
	}
	serving.withhold(withheld)
	return &serving
}

// WithTools returns a copy with other tools, such as mutants. It shares the digest and the graph.
func (w *Workspace) WithTools(tools []*Tool) *Workspace {
	other := *w
	other.Tools = tools
	other.withhold(nil)
	return &other
}

// withhold leaves the named tools out, and indexes the rest.
func (w *Workspace) withhold(names map[string]bool) {
	w.Withheld = slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(w.Withheld), maps.Keys(names))))
	w.Tools = slices.DeleteFunc(slices.Clone(w.Tools), func(tool *Tool) bool { return names[tool.Name] })
	w.versions = make(map[string][]*Tool, len(w.Tools))
	for _, tool := range w.Tools {
		w.versions[tool.Name] = append(w.versions[tool.Name], tool)
	}
}

// PolicyEnvironment is what the policies were compiled against, in the order of Tools.
func (w *Workspace) PolicyEnvironment() policy.Environment {
	env := policy.Environment{Vars: w.Settings.Vars, InPack: w.inPack, Incomplete: len(w.Withheld) > 0 || w.unservable || w.kept.any()}
	for _, tool := range w.Tools {
		env.Tools = append(env.Tools, tool.Cedar)
	}
	if w.Settings.Agents != nil {
		env.Agents = jsonvalue.Keys(w.agents)
		// Pins do not count here: a test or a replay may ask for any version.
		env.Serves = func(agent string, tool *policy.Tool) bool {
			_, has := w.pin(agent, tool.Name)
			return has
		}
	}
	return env
}

func (w *Workspace) lazyDigest() func() string {
	return sync.OnceValue(func() string {
		hash := sha256.New()
		add := func(part []byte) { fmt.Fprintf(hash, "%d:%s", len(part), part) }
		for _, tool := range w.Tools {
			add([]byte(tool.Digest()))
			add(tool.Node.JSON())
		}
		for _, file := range w.PolicyFiles {
			add([]byte(file.Text))
		}
		for _, p := range slices.Concat(w.kept.forbids, w.kept.ended) {
			add([]byte(p.Text()))
		}
		for _, key := range []string{"vars", "agents", "rollouts"} {
			add(w.Settings.Node.Get(key).JSON())
		}
		if name := w.Settings.DefaultContract; name != "" {
			add([]byte("default_contract: " + name))
		}
		for _, id := range w.Settings.Disable {
			add([]byte(id))
		}
		return fmt.Sprintf("%x", hash.Sum(nil)[:12])
	})
}
