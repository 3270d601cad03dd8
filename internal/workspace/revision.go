package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/gitfs"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// LoadRevision is Load for the workspace's folder as it was at a git ref. A
// folder that was not there is an empty workspace. Those of configs that the
// repository tracks are taken from the ref too.
func LoadRevision(ctx context.Context, dir, ref string, configs []string) (*Workspace, source.Diagnostics, error) {
	files, err := gitfs.Open(ctx, dir, ref)
	if err != nil {
		return nil, nil, err
	}
	if _, err := files.Stat("."); errors.Is(err, fs.ErrNotExist) {
		configs = nil // They would name tools that were not there.
	} else if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}
	contracts, _ := List(files, "contracts", ".yaml", ".yml", ".json") // The load reports the problems.
	policies, _ := List(files, "policies", ".cedar")
	if err := files.Prefetch(slices.Concat(contracts, policies, []string{settings.File, LockFile})); err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}

	copies := map[string]string{} // the path of a copy, to the config's own
	defer func() {
		for copied := range copies {
			_ = os.Remove(copied)
		}
	}()
	var thenConfigs, lackedConfigs []string
	for _, config := range configs {
		then, lacked, err := files.Config(config)
		if err != nil {
			return nil, nil, fmt.Errorf("read %s at %s: %w", config, ref, err)
		}
		if lacked {
			lackedConfigs = append(lackedConfigs, config)
		}
		if then != "" {
			thenConfigs = append(thenConfigs, then)
		}
		if then != "" && then != config {
			copies[then] = config
		}
	}
	w, problems := LoadFS(files, dir, thenConfigs)
	w.LackedConfigs = lackedConfigs
	for i, problem := range problems {
		if config, copied := copies[problem.File]; copied {
			problems[i].File = config
		}
	}
	return w, problems, nil
}
