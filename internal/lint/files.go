package lint

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

var unreadFile = Rule{
	ID:       "unread-file",
	Severity: source.Warning,
	Summary:  "a file looks like part of the workspace, and is not read",
	Check:    checkUnreadFiles,
}

// folderExtensions lists the extensions that Dogwood reads in each folder. A workspace may share its top folder and
// tests/ with a program, so other files are reported only if they look like a mistake.
var folderExtensions = map[string][]string{
	"contracts": {"yaml", "yml", "json"}, "policies": {"cedar"}, "tests": {"yaml", "yml"}, "traces": {"jsonl", "ndjson"},
}

func checkUnreadFiles(p *pass) {
	folders, _ := fs.ReadDir(p.Files, ".") // The load reports what it needs and cannot read.
	for _, entry := range folders {
		folder := entry.Name()
		read := folderExtensions[folder]
		if read == nil && !slices.Contains([]string{"policy", "policies"}, strings.ToLower(folder)) {
			continue
		}
		_ = fs.WalkDir(p.Files, folder, func(name string, file fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			if hidden := strings.HasPrefix(file.Name(), "."); hidden && file.IsDir() {
				return fs.SkipDir
			} else if hidden || file.IsDir() {
				return nil
			}
			if fix := unreadFix(folder, strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))); fix != "" {
				p.report(source.Position{File: &source.File{Name: name}, Line: 1, Column: 1}, "the file is not read, so nothing in it takes effect", fix)
			}
			return nil
		})
	}
}

func unreadFix(folder, extension string) string {
	read := folderExtensions[folder]
	switch meant := typoOf(extension, read); {
	case slices.Contains(read, extension):
	case extension == "cedar" && folder != "tests": // There it may be for test --cedar.
		return "move it to policies/"
	case folder == "traces" && (extension == "json" || extension == "gz"):
		return "keep records in an uncompressed .jsonl file; dogwood import traces writes one from conversations"
	case meant != "" && meant != "json": // Extensions such as .js are one typo away from .json.
		return "end its name with ." + meant
	}
	return ""
}
