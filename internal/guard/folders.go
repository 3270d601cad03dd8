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
	// ServedTag lists the folders that a tool's server works in, one on each line and the likeliest first.
	ServedTag = "server_folders"
)

// FolderTags are the tags that a call's parts depend on.
var FolderTags = []string{DirTag, ProjectTag, ServedTag}

// Folders say where a call runs.
type Folders struct {
	Dir, Project string // "." if not known
	Served       []string
}

// FoldersOf reads a call's tags. Without a project, the working folder is the project.
func FoldersOf(tags map[string]string) Folders {
	read := func(text string) string {
		if dir := strings.ReplaceAll(text, `\`, "/"); Rooted(dir) {
			return Clean(dir)
		}
		return ""
	}
	dir, project := read(tags[DirTag]), read(tags[ProjectTag])
	folders := Folders{Dir: cmp.Or(dir, project, "."), Project: cmp.Or(project, dir, ".")}
	for line := range strings.SplitSeq(tags[ServedTag], "\n") {
		if served := read(line); served != "" {
			folders.Served = append(folders.Served, served)
		}
	}
	return folders
}

// ArgumentParts returns the parts for an argument that is a path. A server takes notes/a and /srv/notes/a for the
// same file, so both have the same Relative, and the first is also judged under its full name.
func (f Folders) ArgumentParts(written string, effects Effects) []Part {
	part := f.PathPart(Join(f.Dir, written), effects)
	cleaned, inside := Clean(written), ""
	if !Rooted(cleaned) {
		inside = Within(".", cleaned)
	}
	for _, folder := range f.Served {
		inside = cmp.Or(inside, Within(folder, cleaned))
	}
	if len(f.Served) == 0 || inside == "" {
		return []Part{part}
	}
	part.Relative = inside
	parts := []Part{part}
	if Rooted(cleaned) && !strings.HasPrefix(cleaned, "~") {
		return parts
	}
	for _, folder := range f.Served {
		if part.Path = Clean(Join(folder, inside)); part.Path != parts[0].Path {
			parts = append(parts, part)
		}
	}
	return parts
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
