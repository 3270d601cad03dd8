package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/dogwood-cli/dogwood/internal/report"
)

// watchTests runs the tests now and after each save, until it is interrupted.
// A broken file is reported, and does not end it.
func (a *app) watchTests(ctx context.Context, o *testOptions) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("--watch: %w", err)
	}
	defer watcher.Close()
	named := slices.Concat(o.paths, a.configs, []string{o.cedar, o.policies, o.schema, o.links})
	var folders []string
	if o.cedar == "" {
		root, err := a.root()
		if err != nil {
			return err
		}
		folders = []string{filepath.Join(root, "contracts"), filepath.Join(root, "policies"), filepath.Join(root, "tests")}
		named = append(named, filepath.Join(root, "dogwood.yaml"))
	}
	inputs := slices.DeleteFunc(slices.Concat(named, folders), func(path string) bool { return path == "" })
	for i := range inputs {
		if inputs[i], err = filepath.Abs(inputs[i]); err != nil {
			return err
		}
	}
	for {
		for _, input := range inputs {
			if err := watchTestInput(watcher, input); err != nil {
				return fmt.Errorf("--watch: %w", err)
			}
		}
		if err := a.runTests(ctx, o); err != nil && !errors.Is(err, errFound) && ctx.Err() == nil {
			report.Failure(report.NewPrinter(a.Err), err)
		}
		fmt.Fprintln(a.Err, "waiting for a change; press Ctrl-C to stop")
		if !awaitSave(ctx, watcher, inputs) {
			return nil
		}
		fmt.Fprintln(a.Err)
	}
}

// watchTestInput watches every folder under a path. It also watches the parent folder, because editors save by
// renaming.
func watchTestInput(watcher *fsnotify.Watcher, path string) error {
	if err := watcher.Add(filepath.Dir(path)); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil // The run reports what cannot be read.
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		if err := watcher.Add(filepath.Join(path, name)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// awaitSave returns true once an input has changed and the writes have paused.
// Other files do not count, or a run that writes a report would start the next.
func awaitSave(ctx context.Context, watcher *fsnotify.Watcher, inputs []string) bool {
	const pause = 100 * time.Millisecond
	isInput := func(changed string) bool {
		if strings.HasPrefix(filepath.Base(changed), ".") {
			return false
		}
		return slices.ContainsFunc(inputs, func(input string) bool {
			within, err := filepath.Rel(input, changed)
			kinds := []string{"", ".yaml", ".yml", ".json", ".cedar"}
			return err == nil && (within == "." || filepath.IsLocal(within) && slices.Contains(kinds, strings.ToLower(filepath.Ext(within))))
		})
	}
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case <-settled:
			return true
		case <-watcher.Errors: // Events were lost, so one of them may have been a save.
			settled = time.After(pause)
		case event := <-watcher.Events:
			if event.Op != fsnotify.Chmod && isInput(event.Name) {
				settled = time.After(pause)
			}
		}
	}
}
