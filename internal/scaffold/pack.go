package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/convert/yamledit"
	"github.com/dogwood-cli/dogwood/internal/packs"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/gitfs"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

const packSettings = `version: 1
extends: [%s]
check:
  steps: [lint, test, prove] # Replay is left out, since imported logs hold calls that these rules stop.
`

// besideProject is added when the workspace is not the project's top folder. The project's own contracts/ and
// policies/ are then not Dogwood's, and need no protection.
const besideProject = "disable: [rule-folders] # The project's own contracts/ and policies/ hold no rules.\n"

// WritePack makes a workspace that extends a built-in pack, or adds the pack to the workspace that is there.
func WritePack(dir, pack string) (*Result, error) {
	if !slices.Contains(packs.Names(), pack) {
		return nil, fmt.Errorf("there is no built-in pack %q: %s", pack, source.Suggest(pack, packs.Names()))
	}
	dir, err := makeFolder(dir)
	if err != nil {
		return nil, err
	}
	result := &Result{Pack: pack}
	if _, err := os.Stat(filepath.Join(dir, settings.File)); err != nil && usesOurFolderNames(dir) {
		result.Folder = workspace.Aside
		result.Notes = append(result.Notes, "The project has folders with names that Dogwood reads, so the workspace is in "+workspace.Aside+". Commands find it there.")
	}
	top, name := filepath.Join(dir, result.Folder), path.Join(result.Folder, settings.File)
	// These must stay out of git: an imported log holds all that the agent read, and the state holds approvals.
	ignored := []file{{path.Join(result.Folder, ".dogwood/.gitignore"), []byte("*\n")}}
	switch _, err := os.Stat(filepath.Join(dir, name)); {
	case errors.Is(err, fs.ErrNotExist):
		text := fmt.Sprintf(packSettings, packs.Prefix+pack)
		if gitfs.RepositoryTop(top) != top || result.Folder != "" {
			text += besideProject
		}
		return result, result.create(dir, append([]file{{name, []byte(text)}, {path.Join(result.Folder, "traces/.gitignore"), []byte("*\n")}}, ignored...))
	case err != nil:
		return nil, err
	default:
		if err := result.extend(dir, name); err != nil {
			return nil, err
		}
		return result, result.create(dir, ignored)
	}
}

// usesOurFolderNames reports whether a project has files of its own that a workspace in its folder would read or protect.
func usesOurFolderNames(dir string) bool {
	if workspace.IsRoot(filepath.Join(dir, workspace.Aside)) {
		return true
	}
	if existing, problems := workspace.Load(dir, nil); !existing.Empty() && len(problems) == 0 && len(existing.Tools) > 0 {
		return false // They are a workspace that has no settings yet.
	}
	for folder, extensions := range map[string][]string{
		"contracts": nil, "policies": nil, "schemas": nil, "tests": {".yaml", ".yml"}, "traces": {".jsonl"},
	} {
		if names, problems := workspace.List(os.DirFS(dir), folder, extensions...); len(names)+len(problems) > 0 {
			return true
		}
	}
	return false
}

// extend adds the pack to settings that are there, and keeps their comments.
func (r *Result) extend(dir, name string) error {
	file, problems := source.ReadPath(filepath.Join(dir, name))
	if file == nil {
		return problems
	}
	pack, text := packs.Prefix+r.Pack, file.Text
	document, ok := yamledit.ParseOne(text)
	if document == nil {
		document = source.NewMap()
	}
	extends := new(source.Reader).Strings(document.Get("extends"))
	if slices.Contains(extends, pack) {
		r.Kept = append(r.Kept, name)
		return nil
	}
	if ok = ok && document.Is(source.Map); ok {
		text, ok = yamledit.Patch(text, document.With("extends", source.NewTexts(append(extends, pack))))
	}
	if !ok {
		return fmt.Errorf("cannot edit %s: add %s to its extends by hand", name, pack)
	}
	r.Changed = append(r.Changed, name)
	return source.ReplaceText(filepath.Join(dir, name), text)
}
