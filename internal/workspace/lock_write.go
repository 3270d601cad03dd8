package workspace

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Encode writes the lock with one entry a line, in order, so that two branches
// seldom touch the same lines and a conflict is settled by keeping both sides.
func (l *Lock) Encode() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "# Written by dogwood publish and dogwood diff --accept. In a merge conflict, keep the lines of both sides.\nversion: %d\n\npublished:\n", LockVersion)
	for _, id := range jsonvalue.Keys(l.Published) {
		fmt.Fprintf(&out, "  %q: %q\n", id, l.Published[id]) // YAML has all of Go's escapes.
	}
	out.WriteString("\naccepted:\n")
	for _, a := range slices.SortedFunc(slices.Values(l.Accepted), func(a, b Acceptance) int {
		return cmp.Or(strings.Compare(a.ID, b.ID), strings.Compare(a.Reason, b.Reason))
	}) {
		fmt.Fprintf(&out, "  - {id: %q, change: %q, reason: %q}\n", a.ID, strings.ToValidUTF8(a.Change, "\uFFFD"), strings.ToValidUTF8(a.Reason, "\uFFFD"))
	}
	return out.Bytes()
}

// Save replaces the lock in a workspace's folder, atomically.
func (l *Lock) Save(dir string) error {
	path, data := filepath.Join(dir, LockFile), l.Encode()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if len(data) > source.MaxFile {
		return fmt.Errorf("%s would be past the limit of 8 MiB; remove accepted changes that have been merged", LockFile)
	}
	if err := maybe.WriteFile(path, data, 0o644); err != nil {
		return fmt.Errorf("write %s: %w", LockFile, err)
	}
	return nil
}

// Publication is what publishing does.
type Publication struct {
	Published []string `json:"published"` // the versions that it freezes
	Already   []string `json:"already_published"`
	Lock      *Lock    `json:"-"` // with them in it
}

// Publish freezes the versions that the names stand for, or all without names,
// in a copy of the lock. A name may have a pin or be a pattern. It refuses a
// version that was edited after it was published.
func (w *Workspace) Publish(names []string) (*Publication, error) {
	chosen, err := w.choose(names)
	if err != nil {
		return nil, err
	}
	if err := w.WithTools(chosen).Edited().Err(); err != nil {
		return nil, err
	}
	p := &Publication{Lock: &Lock{Published: maps.Clone(w.Lock.Published), Accepted: w.Lock.Accepted}}
	for _, tool := range chosen {
		if _, published := p.Lock.Published[tool.ID()]; published {
			p.Already = append(p.Already, tool.ID())
		} else {
			p.Published, p.Lock.Published[tool.ID()] = append(p.Published, tool.ID()), tool.Digest()
		}
	}
	return p, nil
}

func (w *Workspace) choose(names []string) ([]*Tool, error) {
	chosen := map[*Tool]bool{}
	for _, text := range names {
		name, pin, err := contract.SplitPin(text)
		if err != nil {
			return nil, err
		}
		found := false
		for _, tool := range w.Tools {
			if contract.MatchName(name, tool.Name) && pin.Matches(tool.Version) {
				chosen[tool], found = true, true
			}
		}
		if !found && w.versions[name] != nil {
			return nil, fmt.Errorf("%s has no version %s; its highest is %s", name, pin, Highest(w.versions[name], contract.Pin{}).Version)
		} else if !found {
			return nil, fmt.Errorf("there is no tool %s; %s", name, source.Suggest(name, w.Names()))
		}
	}
	return slices.DeleteFunc(slices.Clone(w.Tools), func(tool *Tool) bool { return len(names) > 0 && !chosen[tool] }), nil
}
