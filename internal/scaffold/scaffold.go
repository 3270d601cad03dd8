// Package scaffold writes a new workspace.
package scaffold

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

//go:embed starter
var starter embed.FS

// Result lists the files, by their paths from the workspace's folder.
type Result struct {
	Created []string `json:"created"`
	Kept    []string `json:"kept"`  // they were already there
	Notes   []string `json:"notes"` // what is left for the user to do

	// These are set by WritePack.
	Pack    string   `json:"pack,omitzero"`
	Changed []string `json:"changed,omitempty"`
	Folder  string   `json:"folder,omitzero"` // the workspace's, if it had to go below the folder that was named
}

type file struct {
	name string // from the workspace's folder, with slashes
	data []byte
}

// Write makes a workspace in a folder, and changes no file that is there. The
// workflow installs that version of dogwood. After an error, a result lists what was written.
func Write(dir, version string) (*Result, error) {
	dir, err := makeFolder(dir)
	if err != nil {
		return nil, err
	}
	result := &Result{}
	files, err := plan(dir, version, result)
	if err != nil {
		return nil, err
	}
	if err := result.create(dir, files); err != nil {
		return result, err
	}
	if ignored, err := os.ReadFile(filepath.Join(dir, ".gitignore")); err != nil || !ignoresState.Match(ignored) {
		result.Notes = append(result.Notes, "Add .dogwood/ to .gitignore: it holds run-time state and the audit log.")
	}
	return result, nil
}

// makeFolder returns the real path of a folder, which it makes if need be.
func makeFolder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// create writes those of the files that are not there yet.
func (r *Result) create(dir string, files []file) error {
	for _, f := range files {
		switch err := source.CreateFile(filepath.Join(dir, f.name), f.data); {
		case err == nil:
			r.Created = append(r.Created, f.name)
		case errors.Is(err, fs.ErrExist):
			r.Kept = append(r.Kept, f.name)
		default:
			return err
		}
	}
	return nil
}

var ignoresState = regexp.MustCompile(`(?m)^(/|\*\*/)?\.dogwood/?\*{0,2}\s*$`)

func plan(dir, version string, result *Result) ([]file, error) {
	// The samples include a permit, so they are never added to a workspace that has rules of its own.
	existing, problems := workspace.Load(dir, nil)
	samples := existing.Empty() && len(problems) == 0 && existing.Settings.Agents == nil
	if !samples {
		result.Notes = append(result.Notes, "The folder already holds a workspace, so no sample tools were added.")
	}
	var files []file
	err := fs.WalkDir(starter, "starter", func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, "starter/")
		if err != nil || entry.IsDir() || !samples && name != settings.File {
			return err
		}
		if _, err := os.Stat(filepath.Join(dir, "dogwood.yml")); err == nil && name == settings.File {
			return nil // A new dogwood.yaml would hide the error that says to rename dogwood.yml.
		}
		data, err := starter.ReadFile(path)
		files = append(files, file{name, data})
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, name := range schemaNames {
		data, err := schema(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{"schemas/" + name + ".schema.json", data})
	}
	wheel := releasedWheel(version)
	ci, err := workflow(dir, wheel)
	if _, statErr := os.Stat(filepath.Join(dir, ci.name)); statErr != nil && wheel == "" {
		result.Notes = append(result.Notes, "For the workflow, set the repository variable DOGWOOD_WHEEL to the URL or path of Dogwood's wheel for Linux.")
	}
	return append(files, file{".vscode/settings.json", []byte(editorSettings)}, file{".gitignore", []byte(".dogwood/\n")}, ci), err
}
