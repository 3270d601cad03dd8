// Package path finds where a tool's path really leads, on a disk that the tool shares with us.
package path

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Disk is our disk, as one call sees it. It remembers what it has looked up, so it serves only that call.
type Disk struct {
	// Bases are the folders from which the tool may take a relative path, the likeliest first.
	Bases []string
	// Served are those of Bases that a server works in. A hook has none.
	Served []string
	// Own are the absolute paths of Dogwood's files that a tool may not change, and Private
	// those that it may not read either. They need not exist.
	Own, Private []string

	steps   map[string]string // where each path leads whose folder passes no link
	guarded []guarded

	listed, matched int  // how many entries globs have looked at, and how many they have given
	gaveUp          bool // a pattern was not expanded, so a path may be one
}

// Target is where a path leads.
type Target struct {
	Real     string // with links followed; "" if it passes none
	InHome   string // for a path that starts with ~, the whole of it
	Own      bool   // it is one of Dogwood's own files, or lies in one of its folders
	Private  bool   // the same, for the state, the log and the keys
	AboveOwn bool   // it is a folder that holds one
	// Stray is set if it is in a folder of rules, but is a new file that no load would read.
	Stray bool
}

// longest is twice the longest path that Linux opens, to leave room for a base.
const longest = 2 * 4096

// Resolve follows the links in a path. The path need not exist.
func (d *Disk) Resolve(written string) (target Target) {
	bases, rest := d.split(written)
	for i, base := range bases {
		if len(base)+len(rest) > longest {
			continue
		}
		full, followed := filepath.Join(base, rest), d.follow(base, rest, 0)
		// A server that was given a folder seldom takes a path from another, so there only what would matter counts.
		if found := d.ownAt(full, followed); i == 0 || !found.Stray {
			target.Own, target.Private = target.Own || found.Own, target.Private || found.Private
			target.AboveOwn, target.Stray = target.AboveOwn || found.AboveOwn, found.Stray || target.Stray && !found.Own
		}
		if rest != filepath.FromSlash(written) && strings.HasPrefix(written, "~") {
			target.InHome = filepath.ToSlash(full)
		}
		if relative, err := filepath.Rel(base, followed); followed != full && target.Real == "" {
			if target.Real = filepath.ToSlash(followed); err == nil && filepath.IsLocal(relative) && rest == filepath.FromSlash(written) {
				target.Real = filepath.ToSlash(relative)
			}
		}
	}
	return target
}

// Folders returns each way to write the served folders: as they were given, with links followed, and from the home folder.
func (d *Disk) Folders() (folders []string) {
	home, _ := os.UserHomeDir()
	for _, served := range d.Served {
		served, _ = filepath.Abs(served)
		spellings := []string{served, d.followWhole(served)}
		if rest, err := filepath.Rel(home, served); err == nil && filepath.IsLocal(rest) {
			spellings = append(spellings, filepath.Join("~", rest))
		}
		for _, spelling := range spellings {
			if spelling = filepath.ToSlash(spelling); !slices.Contains(folders, spelling) {
				folders = append(folders, spelling)
			}
		}
	}
	return folders
}

// split returns the folders that a path may start from, and the rest of it. The tool
// did not write those folders, so the links in them are followed here.
func (d *Disk) split(written string) (bases []string, rest string) {
	rest = filepath.FromSlash(written)
	given := d.Bases
	if home, err := os.UserHomeDir(); err == nil && (written == "~" || strings.HasPrefix(written, "~/")) {
		given, rest = []string{home}, "."+rest[1:]
	} else if filepath.IsAbs(rest) {
		volume := filepath.VolumeName(rest)
		return []string{volume + separator}, rest[len(volume)+1:]
	}
	for _, base := range given {
		bases = append(bases, d.followWhole(base))
	}
	return bases, rest
}

const (
	separator = string(filepath.Separator)
	mostLinks = 40
)

func (d *Disk) followWhole(name string) string {
	name, _ = filepath.Abs(name)
	return d.follow("", name, 0)
}

// follow takes a path from a folder as the system would. Unlike filepath.EvalSymlinks it goes
// on where a file is missing, since writing to a dangling link creates its target.
func (d *Disk) follow(dir, rest string, links int) string {
	if filepath.IsAbs(rest) {
		volume := filepath.VolumeName(rest)
		dir, rest = volume+separator, rest[len(volume):]
	}
	if d.steps == nil {
		d.steps = map[string]string{}
	}
	for name := range strings.SplitSeq(rest, separator) {
		next := filepath.Join(dir, name)
		if _, known := d.steps[next]; !known {
			d.steps[next] = next // This ends a loop of links.
			d.steps[next] = d.step(next, links)
		}
		dir = d.steps[next]
	}
	return dir
}

// step follows the last element of a path.
func (d *Disk) step(name string, links int) string {
	info, err := os.Lstat(name)
	if err != nil {
		return name
	}
	if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 && links < mostLinks {
		if target, err := os.Readlink(name); err == nil {
			return d.follow(filepath.Dir(name), target, links+1)
		}
	}
	return storedSpelling(name, info)
}

// storedSpelling gives .env for .ENV on a disk that ignores case.
func storedSpelling(name string, info fs.FileInfo) string {
	dir, written := filepath.Split(name)
	other := strings.ToLower(written)
	if other == written {
		other = strings.ToUpper(written)
	}
	if twin, err := os.Lstat(dir + other); other == written || err != nil || !os.SameFile(info, twin) {
		return name
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), written) {
			name = dir + entry.Name()
		}
	}
	return name
}
