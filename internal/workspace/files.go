package workspace

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// maxFolderDepth ends a loop of symbolic links.
const maxFolderDepth = 32

var (
	yamlExtensions     = []string{".yaml", ".yml"}
	contractExtensions = []string{".yaml", ".yml", ".json"}
	policyExtensions   = []string{".cedar"}
)

func hasExtension(name string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// List returns the files at any depth under a folder, sorted. If extensions are given, it returns only files that
// have one of them. It follows links and skips hidden names. The folder may be absent.
func List(files fs.FS, dir string, extensions ...string) ([]string, source.Diagnostics) {
	if _, err := fs.Lstat(files, dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	l := lister{files: files, extensions: extensions}
	l.walk(dir, 0)
	slices.Sort(l.names)
	return l.names, l.problems
}

type lister struct {
	files      fs.FS
	extensions []string
	names      []string
	problems   source.Diagnostics
	looped     bool
}

func (l *lister) fail(name, rule, message, fix string) {
	l.problems = append(l.problems, source.Position{File: &source.File{Name: name}, Line: 1, Column: 1}.Error(rule, message, fix))
}

func (l *lister) wanted(name string) bool {
	return len(l.extensions) == 0 || hasExtension(name, l.extensions)
}

func (l *lister) walk(dir string, depth int) {
	if l.looped = depth > maxFolderDepth; l.looped {
		l.fail(dir, "file-limit", "folders are nested past the limit of 32 levels", "remove the link that leads back to a folder above it")
		return
	}
	entries, err := fs.ReadDir(l.files, dir)
	if err != nil {
		l.fail(dir, "file-unreadable", "cannot read the folder: "+err.Error(), "check that it is a folder, and its permissions")
	}
	for _, entry := range entries {
		name, isDir, dangling := path.Join(dir, entry.Name()), entry.IsDir(), false
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := fs.Stat(l.files, name)
			isDir, dangling = err == nil && target.IsDir(), err != nil
		}
		switch intended, isText := strings.CutSuffix(name, ".txt"); {
		case l.looped || strings.HasPrefix(entry.Name(), "."):
		case isDir:
			l.walk(name, depth+1)
		case l.wanted(name):
			l.names = append(l.names, name)
		case dangling && path.Ext(name) == "":
			// It may stand for a folder of rules, in a submodule that was not checked out.
			l.fail(name, "file-unreadable", "the link leads nowhere", "restore what it points to, or remove it")
		case isText && l.wanted(intended):
			// Some editors add .txt on their own, and ignoring the file would drop its rules.
			l.fail(name, "file-name", "the file's name ends in .txt, so it would not be read", "rename it to "+path.Base(intended))
		}
	}
}
