package workspace

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
	data := l.Encode()
	if len(data) > source.MaxFile {
		return fmt.Errorf("%s would be past the limit of 8 MiB; remove accepted changes that have been merged", LockFile)
	}
	if err := source.ReplaceFile(filepath.Join(dir, LockFile), data); err != nil {
		return fmt.Errorf("write %s: %w", LockFile, err)
	}
	return nil
}
