package workspace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Publication is the result of Publish.
type Publication struct {
	Published []string `json:"published"` // the versions that it freezes
	Already   []string `json:"already_published"`
	Lock      *Lock    `json:"-"` // the lock, with the new versions added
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
	return slices.DeleteFunc(w.Written().Tools, func(tool *Tool) bool { return len(names) > 0 && !chosen[tool] }), nil
}
