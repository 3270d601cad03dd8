package diff

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/diff/schemadiff"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// editedFiles returns the files of a folder that each side has, less those that are the same on both.
func (c *comparison) editedFiles(dir string, extensions ...string) (was, is []string) {
	was, _ = c.base.List(dir, extensions...) // The steps that run them report the problems.
	is, _ = c.head.List(dir, extensions...)
	same := slices.DeleteFunc(slices.Clone(was), func(name string) bool {
		before, after := sha256.New(), sha256.New()
		return copyFile(after, c.head.Files, name) != nil || copyFile(before, c.base.Files, name) != nil || !slices.Equal(before.Sum(nil), after.Sum(nil))
	})
	return schemadiff.Without(was, same), schemadiff.Without(is, same)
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

// lostTraffic lists the recorded calls that head no longer has. It decides the base's copy
// of each edited file under both sides, and returns the changed calls that are not known yet.
func (c *comparison) lostTraffic(ctx context.Context, baseName string, known []*replay.Change) (calls []*replay.Change, err error) {
	was, is := c.editedFiles("traces", replay.Extensions...)
	if len(was) == 0 {
		return nil, nil
	}
	kept, seen := map[string]int{}, map[string]bool{}
	for _, name := range is {
		err := replay.Each(ctx, c.head, []string{filepath.Join(c.head.Dir, name)}, func(r *trace.Record) error { kept[recordKey(r)]++; return nil })
		if err != nil {
			return nil, err
		}
	}
	for _, call := range known {
		seen[call.TraceID+call.CallID+callKey(call)] = true
	}
	s := subject{comparison: c, kind: "traces"}
	for _, name := range was {
		var lost []string
		changed, err := c.replayBase(ctx, name, func(r *trace.Record) error {
			key := recordKey(r)
			if kept[key]--; kept[key] < 0 && r.ToolName != "" {
				lost = append(lost, key)
			}
			return nil
		})
		if _, broken := errors.AsType[source.Diagnostics](err); broken {
			// A broken file checked nothing in the base, and this pull request may be the one that mends it.
			s.add(gateStrengthened, name+" is broken in the base, so the calls that it lost cannot be tried", name)
		} else if err != nil && !errors.Is(err, replay.ErrNoInput) {
			return nil, fmt.Errorf("%s in %s: %w", name, baseName, err)
		} else if len(lost) > 0 {
			s.add(gateWeakened, fmt.Sprintf("%s lost %d of its recorded calls", name, len(lost)), asSet(lost))
		}
		for _, call := range changed {
			if call.File = baseName + ":" + name; !seen[call.TraceID+call.CallID+callKey(call)] {
				calls = append(calls, call)
			}
		}
	}
	return calls, nil
}

// recordKey identifies a recorded call, by fields that `replay --update` does not change.
func recordKey(r *trace.Record) string {
	arguments, _ := jsonvalue.Parse(r.Parameters)
	return graph.Digest(r.TraceID, r.CallID, r.AgentID, r.UserID, r.ToolName, string(jsonvalue.Canonical(arguments)))
}

// replayBase reads and replays a trace file of the base. It copies the file first, since it may exist only in git.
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
	if err := replay.Each(ctx, c.head, paths, each); err != nil {
		return nil, err
	}
	result, err := replay.Compare(ctx, c.base, c.head, paths)
	if err != nil {
		return nil, err
	}
	return result.Changes, nil
}
