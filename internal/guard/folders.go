package guard

import (
	"cmp"
	"path"
	"strings"
)

// The context tags that say where a call runs.
const (
	DirTag     = "cwd"
	ProjectTag = "project"
)

// Folders say where a call runs. Each is "." if it is not known.
type Folders struct{ Dir, Project string }

// FoldersOf reads a call's tags. Without a project, the working folder is the project.
func FoldersOf(tags map[string]string) Folders {
	read := func(tag string) string {
		if dir := strings.ReplaceAll(tags[tag], `\`, "/"); Rooted(dir) {
			return Clean(dir)
		}
		return ""
	}
	dir, project := read(DirTag), read(ProjectTag)
	return Folders{Dir: cmp.Or(dir, project, "."), Project: cmp.Or(project, dir, ".")}
}

// PathPart returns the part for a path that has already been joined to its folder.
func (f Folders) PathPart(written string, effects Effects) Part {
	cleaned := Clean(written)
	return Part{Kind: Path, Path: cleaned, Relative: Within(f.Project, cleaned), Written: written, Effects: effects}
}

// Rooted reports whether a path starts at the root, a home folder or a drive.
func Rooted(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") || len(name) > 2 && name[1:3] == ":/"
}

// Join takes a path from a folder, and leaves it uncleaned.
func Join(dir, name string) string {
	if Rooted(name) || dir == "." {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// Clean is path.Clean, except that .. does not remove a home folder, whose parent is not known.
func Clean(name string) string {
	home, rest, _ := strings.Cut(name, "/")
	if !strings.HasPrefix(home, "~") {
		if name = path.Clean(name); strings.HasPrefix(name, "~") { // This is a file called ~.
			return "./" + name
		}
		return name
	}
	if rest = path.Clean("./" + rest); rest == "." {
		return home
	}
	return home + "/" + rest
}

// Within returns a cleaned path as seen from a folder, or "" if it does not lie there.
func Within(folder, name string) string {
	switch {
	case name == folder:
		return "."
	case folder == ".":
		if Rooted(name) || name == ".." || strings.HasPrefix(name, "../") {
			return ""
		}
		return name
	}
	rest, inside := strings.CutPrefix(name, strings.TrimSuffix(folder, "/")+"/")
	if !inside || rest == ".." || strings.HasPrefix(rest, "../") {
		return ""
	}
	return rest
}
