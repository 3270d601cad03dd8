package workspace

import (
	"io/fs"
	"os"
	"strings"
)

// routedFiles is a file system that maps each name to another file system and a name in it.
type routedFiles func(name string) (fs.FS, string)

func (r routedFiles) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(r(name)) }
func (r routedFiles) Stat(name string) (fs.FileInfo, error)      { return fs.Stat(r(name)) }
func (r routedFiles) Lstat(name string) (fs.FileInfo, error)     { return fs.Lstat(r(name)) }
func (r routedFiles) ReadLink(name string) (string, error)       { return fs.ReadLink(r(name)) }

func (r routedFiles) Open(name string) (fs.File, error) {
	files, name := r(name)
	return files.Open(name)
}

// Folder is os.DirFS, except that a name may start with .., as a pack's does. Where dir
// is a link, .. is the folder above its target, as it is for git.
func Folder(dir string) fs.ReadLinkFS {
	return routedFiles(func(name string) (fs.FS, string) {
		top := dir
		for name == ".." || strings.HasPrefix(name, "../") {
			top, name = top+"/..", strings.TrimPrefix(name[2:], "/")
		}
		if name == "" {
			name = "."
		}
		return os.DirFS(top), name
	})
}
