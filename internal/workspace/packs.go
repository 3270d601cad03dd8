package workspace

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/packs"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// maxPackDepth ends a loop of links.
const maxPackDepth = 16

// packFolders are the folders that a pack adds to.
var packFolders = []string{"contracts", "policies", "tests"}

// Pack is a folder of rules that a workspace extends.
type Pack struct {
	Dir  string           // its path from the workspace, or builtin:NAME; the names of its files start with this
	Vars jsonvalue.Object // the pack's own values, before the workspace sets any
}

// PackOf returns the pack that a file is read from, or nil for the workspace's own.
func (w *Workspace) PackOf(file string) *Pack {
	var found *Pack
	for _, pack := range w.Packs {
		if strings.HasPrefix(file+"/", pack.Dir+"/") && (found == nil || len(pack.Dir) > len(found.Dir)) {
			found = pack
		}
	}
	return found
}

func (w *Workspace) inPack(file string) bool { return w.PackOf(file) != nil }

// List is the function List, for a folder of the workspace and the same folder of each pack.
func (w *Workspace) List(dir string, extensions ...string) ([]string, source.Diagnostics) {
	names, problems := List(w.Files, dir, extensions...)
	if slices.Contains(packFolders, dir) {
		for _, pack := range w.Packs {
			more, others := List(w.Files, path.Join(pack.Dir, dir), extensions...)
			names, problems = append(names, more...), append(problems, others...)
		}
	}
	return names, problems
}

// mount returns the workspace's files with those of the built-in packs.
func mount(files fs.FS) fs.FS {
	return routedFiles(func(name string) (fs.FS, string) {
		if inside, ok := strings.CutPrefix(name, packs.Prefix); ok {
			return packs.Files(), inside
		}
		return files, name
	})
}

// extend adds the packs that the settings in a folder name. Each pack is added after the packs that it extends. It
// returns the settings, with the values that they inherit from the packs.
func (w *Workspace) extend(r *source.Reader, dir string, document *source.Node, chain ...string) *source.Node {
	for _, item := range slices.Backward(r.List(document.Get("extends"))) {
		name := w.findPack(r, dir, item)
		if name == "" {
			continue
		} else if slices.Contains(chain, name) || len(chain) > maxPackDepth {
			r.Fail(item.Pos, "pack", "the pack "+name+" extends itself", "remove it from extends")
			continue
		}
		inherited := w.extend(r, name, settings.ReadPack(r, w.Files, name), append(chain, name)...)
		if !slices.ContainsFunc(w.Packs, func(pack *Pack) bool { return pack.Dir == name }) {
			vars, _ := inherited.Get("vars").Value().(jsonvalue.Object)
			w.Packs = append(w.Packs, &Pack{Dir: name, Vars: vars})
		}
		document = settings.Inherit(document, inherited)
	}
	return document
}

// findPack returns the folder that an item of extends names, or "" if no pack is there.
func (w *Workspace) findPack(r *source.Reader, dir string, item *source.Node) string {
	fail := func(message, fix string) string {
		r.Fail(item.Pos, "pack", message, fix)
		return ""
	}
	written := strings.ReplaceAll(r.String(item), `\`, "/")
	if builtin, ok := strings.CutPrefix(written, packs.Prefix); ok {
		if !slices.Contains(packs.Names(), builtin) {
			return fail("there is no built-in pack "+builtin, source.Suggest(builtin, packs.Names()))
		}
		return written
	}
	name := path.Join(dir, written)
	top, _, _ := strings.Cut(name, "/")
	_, err := fs.ReadDir(w.Files, name)
	switch {
	case path.IsAbs(written) || filepath.IsAbs(written):
		return fail("a pack's path cannot be absolute, since diff could not read its history", "write the path from this file's folder, like ../rules")
	case top == "." || slices.Contains(packFolders, top):
		return fail(name+" is already read as part of the workspace", "keep the pack in a folder of its own, like ../rules or packs/rules")
	case errors.Is(err, fs.ErrNotExist):
		return fail("there is no folder "+name, "write the pack's path from this file's folder, or builtin:NAME")
	case err != nil:
		return fail("cannot read the pack: "+err.Error(), "check that it is a folder that can be read")
	case !slices.ContainsFunc(append([]string{settings.File}, packFolders...), func(part string) bool {
		_, err := fs.Lstat(w.Files, path.Join(name, part))
		return err == nil
	}):
		return fail(name+" has no contracts, policies, tests or "+settings.File, "correct the path; for a submodule, run git submodule update --init")
	}
	return name
}

// misplacedInPacks is misplacedFiles for each pack.
func (w *Workspace) misplacedInPacks() (problems source.Diagnostics) {
	for _, pack := range w.Packs {
		for _, problem := range misplacedFiles(routedFiles(func(name string) (fs.FS, string) { return w.Files, path.Join(pack.Dir, name) })) {
			problem.File = path.Join(pack.Dir, problem.File)
			problems = append(problems, problem)
		}
	}
	return problems
}
