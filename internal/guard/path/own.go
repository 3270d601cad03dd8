package path

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// guarded is one of Dogwood's own files or folders.
type guarded struct {
	name    string // with links followed
	info    fs.FileInfo
	private bool
}

// guardedFiles has each file twice: a link must stay, and so must what it leads to.
func (d *Disk) guardedFiles() []guarded {
	if d.guarded == nil {
		for i, own := range slices.Concat(d.Own, d.Private) {
			info, _ := os.Stat(own)
			for _, name := range slices.Compact([]string{filepath.Join(d.followWhole(filepath.Dir(own)), filepath.Base(own)), d.followWhole(own)}) {
				d.guarded = append(d.guarded, guarded{name, info, i >= len(d.Own)})
			}
		}
	}
	return d.guarded
}

// loadedExtensions are those that can change a load. A name with none may be a folder.
var loadedExtensions = []string{"", ".cedar", ".yaml", ".yml", ".json", ".txt"}

func (d *Disk) ownAt(full, followed string) (target Target) {
	info, _ := os.Stat(followed)
	// In dir/**/name, the name may be at any depth under the folder.
	top, pattern, anyDepth := strings.Cut(followed, separator+"**"+separator)
	for _, own := range d.guardedFiles() {
		is := holds(own.name, followed) || holds(own.name, full) || info != nil && own.info != nil && os.SameFile(own.info, info) ||
			anyDepth && holds(top, own.name) && own.hasName(top, pattern)
		above := holds(followed, own.name)
		if d.gaveUp && mayLeadTo(followed, own.name) {
			is, above = is || strings.Count(followed, separator) >= strings.Count(own.name, separator), true
		}
		target.Own, target.Private = target.Own || is, target.Private || is && own.private && !anyDepth
		target.AboveOwn = target.AboveOwn || above
	}
	target.Stray = target.Own && !target.Private && info == nil && !slices.Contains(loadedExtensions, strings.ToLower(filepath.Ext(followed)))
	return target
}

// hasName reports whether a pattern matches the name of the file, of anything in it, or of a folder between it and top.
func (g guarded) hasName(top, pattern string) (found bool) {
	if g.info == nil {
		return false
	}
	matches := matcher(strings.ToLower(pattern), true)
	if slices.ContainsFunc(strings.Split(strings.ToLower(g.name[min(len(top), len(g.name)):]), separator), matches) {
		return true
	}
	_ = filepath.WalkDir(g.name, func(name string, _ fs.DirEntry, _ error) error {
		if found = matches(strings.ToLower(filepath.Base(name))); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// mayLeadTo reports whether a pattern matches a path as far as both go.
func mayLeadTo(glob, name string) bool {
	patterns, names := strings.Split(glob, separator), strings.Split(name, separator)
	for i := range min(len(patterns), len(names)) {
		if matches, _ := filepath.Match(patterns[i], names[i]); patterns[i] != names[i] && (!matches || strings.HasPrefix(names[i], ".") && !strings.HasPrefix(patterns[i], ".")) {
			return false
		}
	}
	return true
}

// holds ignores case, as many file systems do.
func holds(folder, name string) bool {
	folder = strings.TrimSuffix(folder, separator)
	return len(name) >= len(folder) && strings.EqualFold(name[:len(folder)], folder) &&
		(len(name) == len(folder) || name[len(folder)] == filepath.Separator)
}
