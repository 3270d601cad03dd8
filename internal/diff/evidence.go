package diff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// edited returns the files of a folder that each side has, less those that are the same on both.
func (c *comparison) edited(dir string, extensions ...string) (was, is []string) {
	was, _ = workspace.List(c.base.Files, dir, extensions...) // The steps that run them report the problems.
	is, _ = workspace.List(c.head.Files, dir, extensions...)
	same := slices.DeleteFunc(slices.Clone(was), func(name string) bool {
		before, after := sha256.New(), sha256.New()
		return copyFile(after, c.head.Files, name) != nil || copyFile(before, c.base.Files, name) != nil || !slices.Equal(before.Sum(nil), after.Sum(nil))
	})
	return without(was, same), without(is, same)
}

func copyFile(to io.Writer, files fs.FS, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// lostTests lists the tests, proofs and questions that head no longer has, wherever it keeps them.
func (c *comparison) lostTests() {
	for _, list := range []struct{ dir, key, name string }{{"tests", "tests", "name"}, {"tests", "proofs", "name"}, {"questions", "questions", "id"}} {
		names := func(files fs.FS, names ...string) (found []string) {
			for _, name := range names {
				var documents []*source.Node
				if file, _ := source.ReadFile(files, name); file != nil {
					documents, _ = source.Parse(file)
				}
				for _, document := range documents {
					for _, item := range (&source.Reader{}).List(document.Get(list.key)) {
						found = append(found, canonical(cmp.Or(item.Get(list.name), item)))
					}
				}
			}
			return found
		}
		was, is := c.edited(list.dir, ".yaml", ".yml")
		kept := names(c.head.Files, is...)
		for _, file := range was {
			if gone := without(names(c.base.Files, file), kept); len(gone) > 0 {
				subject{comparison: c, kind: list.dir}.add(Safe, fmt.Sprintf("%s lost %d of its %s: %s", file, len(gone), list.key, listed(gone)), gone)
			}
		}
	}
}

// lostTraffic lists the recorded calls that head no longer has. It decides the base's copy
// of each edited file under both sides, and returns the changed calls that are not known yet.
func (c *comparison) lostTraffic(ctx context.Context, baseName string, known []*replay.Change) (calls []*replay.Change, err error) {
	was, is := c.edited("traces", replay.Extensions...)
	if len(was) == 0 {
		return nil, nil
	}
	kept, seen := map[string]int{}, map[string]bool{}
	for _, name := range is {
		err := replay.Each(ctx, c.head.Workspace, []string{filepath.Join(c.head.Dir, name)}, func(r *trace.Record) error { kept[recordKey(r)]++; return nil })
		if err != nil {
			return nil, err
		}
	}
	for _, call := range known {
		seen[call.TraceID+call.CallID+callKey(call)] = true
	}
	s := subject{comparison: c, kind: "traces"}
	for _, name := range was {
		lost := 0
		changed, err := c.replayBase(ctx, name, func(r *trace.Record) error {
			key := recordKey(r)
			if kept[key]--; kept[key] < 0 && r.ToolName != "" {
				lost++
			}
			return nil
		})
		if _, broken := errors.AsType[source.Diagnostics](err); broken {
			// It vouched for nothing there, and the pull request may be the one that mends it.
			s.add(Safe, name+" is broken in the base, so the calls that it lost cannot be tried")
		} else if err != nil && !errors.Is(err, replay.ErrNoInput) {
			return nil, fmt.Errorf("%s in %s: %w", name, baseName, err)
		} else if lost > 0 {
			s.add(Safe, fmt.Sprintf("%s lost %d of its recorded calls", name, lost))
		}
		for _, call := range changed {
			if call.File = baseName + ":" + name; !seen[call.TraceID+call.CallID+callKey(call)] {
				calls = append(calls, call)
			}
		}
	}
	return calls, nil
}

// recordKey is what tells a call from others, and outlives `replay --update`.
func recordKey(r *trace.Record) string {
	arguments, _ := jsonvalue.Parse(r.Parameters)
	return digest([]string{r.TraceID, r.CallID, r.AgentID, r.UserID, r.ToolName, string(jsonvalue.Canonical(arguments))})
}

// replayBase goes through a trace file of the base, which may be only in git.
func (c *comparison) replayBase(ctx context.Context, name string, each func(*trace.Record) error) ([]*replay.Change, error) {
	copied, err := os.CreateTemp("", "dogwood-base-*.jsonl")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(copied.Name()) }()
	if err := errors.Join(copyFile(copied, c.base.Files, name), copied.Close()); err != nil {
		return nil, err
	}
	paths := []string{copied.Name()}
	if err := replay.Each(ctx, c.head.Workspace, paths, each); err != nil {
		return nil, err
	}
	result, err := replay.Compare(ctx, c.base.Workspace, c.head.Workspace, paths)
	if err != nil {
		return nil, err
	}
	return result.Changes, nil
}
