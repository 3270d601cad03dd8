package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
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
		configs = nil // They would name tools that did not exist then.
	} else if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}
	outline, unreported := &Workspace{Files: mount(files)}, &source.Reader{} // The load reports the problems.
	outline.extend(unreported, ".", settings.Document(unreported, files, ".", nil))
	contracts, _ := outline.List("contracts", contractExtensions...)
	policies, _ := outline.List("policies", policyExtensions...)
	if err := files.Prefetch(slices.Concat(contracts, policies, []string{settings.File, LockFile})); err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}

	r := &source.Reader{}
	var overlays []*source.File
	var lackedConfigs []string
	for _, config := range configs {
		then, state, err := files.Config(config)
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("read %s at %s: %w", config, ref, err)
		case state.Committed:
			file, problems := source.Read(config, bytes.NewReader(then))
			if r.Problems = append(r.Problems, problems...); file != nil {
				overlays = append(overlays, file)
			}
		case !state.Tracked:
			overlays = append(overlays, settings.ReadOverlays(r, []string{config})...)
		}
		if state.Lacked {
			lackedConfigs = append(lackedConfigs, config)
		}
	}
	w, problems := load(r, files, dir, overlays, nil)
	if err := files.SubmoduleError(); err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}
	w.LackedConfigs = lackedConfigs
	return w, problems, nil
}
