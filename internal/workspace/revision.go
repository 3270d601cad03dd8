package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// LoadRevision is Load for the workspace's folder as it was at a git ref. A
// folder that was not there is an empty workspace. Those of configs that the
// repository tracks are taken from the ref too.
func LoadRevision(ctx context.Context, dir, ref string, configs []string) (*Workspace, source.Diagnostics, error) {
	repo, err := openRepository(ctx, dir)
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}
	commit, err := repo.commit(ref)
	if err != nil {
		return nil, nil, err
	}
	files, err := readTree(repo, commit)
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}
	if _, err := files.Stat("."); errors.Is(err, fs.ErrNotExist) {
		configs = nil // They would name tools that were not there.
	} else if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}
	contracts, _ := List(files, "contracts", ".yaml", ".yml", ".json") // The load reports the problems.
	policies, _ := List(files, "policies", ".cedar")
	if err := files.prefetch(slices.Concat(contracts, policies, []string{SettingsFile, LockFile})); err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}

	copies := map[string]string{} // the path of a copy, to the config's own
	defer func() {
		for copied := range copies {
			_ = os.Remove(copied)
		}
	}()
	var thenConfigs []string
	for _, config := range configs {
		then, err := files.config(config)
		if err != nil {
			return nil, nil, fmt.Errorf("read %s at %s: %w", config, ref, err)
		}
		if then != "" {
			thenConfigs = append(thenConfigs, then)
		}
		if then != "" && then != config {
			copies[then] = config
		}
	}
	w, problems := LoadFS(files, dir, thenConfigs)
	for i, problem := range problems {
		if config, copied := copies[problem.File]; copied {
			problems[i].File = config
		}
	}
	return w, problems, nil
}

// config returns a file that holds a --config as it was: a temporary copy, or
// the file itself if git does not track it, or "" if it has been added since.
func (t *tree) config(config string) (string, error) {
	absolute, err := filepath.Abs(config)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return config, nil // A pipe, such as <(...); the load reports one that cannot be read.
	}
	name, err := filepath.Rel(t.repo.top, absolute)
	if err != nil || !filepath.IsLocal(name) {
		return config, nil
	}
	name = filepath.ToSlash(name)
	entry, err := t.walk(name, true)
	if errors.Is(err, fs.ErrNotExist) {
		if tracked, err := t.repo.run("", "ls-files", "--", ":(top,literal)"+name); err != nil || len(tracked) > 0 {
			return "", err
		}
		return config, nil
	} else if err != nil {
		return "", err
	}
	data, err := t.content(entry)
	if err != nil {
		return "", err
	}
	copied, err := os.CreateTemp("", "dogwood-config-*"+strings.ToLower(filepath.Ext(config)))
	if err != nil {
		return "", err
	}
	_, err = copied.Write(data)
	return copied.Name(), errors.Join(err, copied.Close())
}
