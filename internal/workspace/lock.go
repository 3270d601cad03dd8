package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// LockFile is the name of a workspace's lock.
const LockFile = "dogwood.lock"

// LockVersion is the version of the lock's format.
const LockVersion = 1

// Lock records the published contracts, and the changes that a reviewer accepted.
type Lock struct {
	Published map[string]string // a contract's ID to its Digest
	Accepted  []Acceptance
}

// Acceptance lets one change pass the gate.
type Acceptance struct {
	ID     string
	Change string // what it was, for the reviewer
	Reason string
}

// LoadLock reads the lock. Without the file, the lock is empty.
func LoadLock(files fs.FS) (*Lock, source.Diagnostics) {
	lock, r := &Lock{Published: map[string]string{}}, &source.Reader{}
	if _, err := fs.Lstat(files, LockFile); errors.Is(err, fs.ErrNotExist) {
		return lock, nil
	}
	file, problems := source.ReadFile(files, LockFile)
	var parsed []*source.Node
	if file != nil {
		if at := strings.Index("\n"+file.Text, "\n<<<<<<<"); at >= 0 {
			r.Fail(file.At(at), "merge-conflict", "the lock has a merge conflict", "keep the lines of both sides, and remove the markers")
			return lock, r.Problems
		}
		parsed, problems = source.Parse(file)
	}
	r.Problems = problems
	if len(parsed) == 0 && len(problems) == 0 {
		// Taking it as no lock would unfreeze every published version.
		r.Fail(file.At(0), "missing-key", "the lock is empty", "restore it from version control, or delete it if nothing was published")
	}
	for _, n := range parsed {
		if version := r.Int(n.Get("version"), LockVersion, 1); version > LockVersion {
			r.Fail(n.Get("version").Pos, "format-version",
				fmt.Sprintf("the lock is in format version %d, and this dogwood reads up to %d", version, LockVersion), "upgrade dogwood")
			continue
		}
		r.Map(n, "version", "published", "accepted")
		for _, field := range r.Fields(n.Get("published")) {
			lock.Published[field.Name] = r.String(field.Value)
		}
		for _, item := range r.List(n.Get("accepted")) {
			if r.Map(item, "id", "change", "reason") && r.Require(item, "id", "reason") {
				lock.Accepted = append(lock.Accepted, Acceptance{
					ID: r.String(item.Get("id")), Change: r.String(item.Get("change")), Reason: r.String(item.Get("reason")),
				})
			}
		}
	}
	return lock, r.Problems
}
