// Package path finds where a tool's path really leads, on a disk that the tool shares with us.
package path

import (
	"os"
	"path/filepath"
	"strings"
)

// Disk is our disk, as one tool sees it.
type Disk struct {
	// Bases are the folders from which the tool may take a relative path, the likeliest first.
	Bases []string
	// Own are the absolute paths of those of Dogwood's own files that the tool must leave alone. They need not exist.
	Own []string
}

// Target is where a path leads.
type Target struct {
	Real     string // with links followed; "" if it passes none
	Own      bool   // it is one of Dogwood's own files, or lies in one of its folders
	AboveOwn bool   // it is a folder that holds one
}

// longest is twice the longest path that Linux opens, to leave room for a base.
// The work of following a path grows with the square of its length.
const longest = 2 * 4096

// Resolve follows the links in a cleaned path. The path need not exist.
func (d Disk) Resolve(written string) (target Target) {
	bases, rest := d.Bases, filepath.FromSlash(written)
	if home, err := os.UserHomeDir(); err == nil && (written == "~" || strings.HasPrefix(written, "~/")) {
		bases, rest = []string{home}, "."+rest[1:]
	} else if filepath.IsAbs(rest) {
		bases = []string{""}
	}
	for _, base := range bases {
		if base != "" { // The tool did not write this part, so a link in it is not the caller's doing.
			base = follow(base)
		}
		full := filepath.Join(base, rest)
		if len(full) > longest {
			continue
		}
		followed := follow(full)
		for _, own := range d.Own {
			for _, own := range []string{filepath.Join(follow(filepath.Dir(own)), filepath.Base(own)), follow(own)} {
				target.Own = target.Own || holds(own, followed) || holds(own, full) || sameFile(own, followed)
				target.AboveOwn = target.AboveOwn || holds(followed, own)
			}
		}
		if relative, err := filepath.Rel(base, followed); followed != full && target.Real == "" {
			if target.Real = filepath.ToSlash(followed); err == nil && filepath.IsLocal(relative) && rest == filepath.FromSlash(written) {
				target.Real = filepath.ToSlash(relative)
			}
		}
	}
	return target
}

// follow is filepath.EvalSymlinks for a path whose end, or a link's target, may not be there
// yet: writing to a dangling link creates its target.
func follow(full string) string {
	const mostLinks = 40
	for links, missing := 0, ""; ; {
		if followed, err := filepath.EvalSymlinks(full); err == nil {
			return filepath.Join(followed, missing)
		}
		parent := filepath.Dir(full)
		if target, err := os.Readlink(full); err == nil && links < mostLinks {
			if links, full = links+1, target; !filepath.IsAbs(target) {
				full = filepath.Join(follow(parent), target)
			}
		} else if parent == full {
			return filepath.Join(full, missing)
		} else {
			full, missing = parent, filepath.Join(filepath.Base(full), missing)
		}
	}
}

// holds ignores case, as many file systems do.
func holds(folder, path string) bool {
	relative, err := filepath.Rel(strings.ToLower(folder), strings.ToLower(path))
	return err == nil && filepath.IsLocal(relative)
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, _ := os.Stat(b)
	return err == nil && second != nil && os.SameFile(first, second)
}
