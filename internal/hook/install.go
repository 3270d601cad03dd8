package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Edit says what Install or Uninstall did.
type Edit struct {
	File    string
	Changed bool
	Notes   []string // for the user
}

// Install adds a command to its host's settings in the project, in place of any that it added before.
func Install(command Command) (Edit, error) {
	if runtime.GOOS == "windows" {
		return Edit{}, errors.New("hook install writes a command for a Unix shell; on Windows, add dogwood hook HOST to the host's settings by hand")
	}
	h, file, err := openSettings(command.Host, command.Project)
	if err != nil {
		return Edit{}, err
	}
	if h.versioned && file.find("version") == nil {
		file.add(nil, `"version": 1`)
	}
	quoted := string(jsonvalue.Quote(command.String()))
	for _, event := range h.events {
		if err := file.ensure([]string{"hooks"}, "{}"); err != nil {
			return Edit{}, err
		}
		list := []string{"hooks", event}
		if err := file.ensure(list, "[]"); err != nil {
			return Edit{}, err
		}
		// An entry that is there keeps its place, and whatever else the user has set in it.
		if !file.replaceStrings(list, isOurCommand, quoted) {
			file.add(list, h.entry(event, quoted))
		}
	}
	edit, err := file.save()
	edit.Notes = []string{h.next}
	if off := file.find("disableAllHooks"); off != nil && off.Value.Kind() == 't' {
		edit.Notes = append(edit.Notes, "This file sets disableAllHooks. The hook does not run until you remove that.")
	}
	return edit, err
}

// Uninstall takes out what Install added, with the lists, the file and its folders if that leaves them empty.
func Uninstall(host, project string) (Edit, error) {
	h, file, err := openSettings(host, project)
	if err != nil {
		return Edit{}, err
	}
	for path := file.ourEntry(h); path != nil; path = file.ourEntry(h) {
		for file.remove(path); len(path) > 1 && file.isSpent(path[:len(path)-1]); file.remove(path) {
			path = path[:len(path)-1]
		}
	}
	if rest := strings.Join(strings.Fields(file.text), ""); file.text != file.read && (rest == "{}" || h.versioned && rest == `{"version":1}`) {
		if info, err := os.Lstat(file.path); err == nil && info.Mode().IsRegular() {
			err := os.Remove(file.path)
			for dir := filepath.Dir(filepath.FromSlash(h.file)); dir != "." && removeIfEmpty(filepath.Join(project, dir)); {
				dir = filepath.Dir(dir)
			}
			return Edit{File: file.path, Changed: true}, err
		}
	}
	return file.save()
}

// removeIfEmpty removes an empty folder, but not a link to one.
func removeIfEmpty(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && os.Remove(dir) == nil
}

// Installed reports whether Install has added a hook to a host's settings in a project.
func Installed(host, project string) bool {
	h, file, err := openSettings(host, project)
	return err == nil && file.ourEntry(h) != nil
}

func isOurCommand(text string) bool { return strings.HasSuffix(text, orBlock) }

// ourEntry returns the path of the first object that holds our command, or nil.
func (f *settingsFile) ourEntry(h *host) []string {
	for _, event := range h.events {
		if found := f.findStrings([]string{"hooks", event}, isOurCommand); found != nil {
			return found[0][:len(found[0])-1]
		}
	}
	return nil
}

// isSpent reports whether a list or an object is left with nothing that runs, and no comment.
func (f *settingsFile) isSpent(path []string) bool {
	rest := strings.Join(strings.Fields(hujson.Value{Value: f.find(path...).Value}.String()), "")
	return slices.Contains([]string{"[]", "{}"}, rest)
}

func openSettings(name, project string) (*host, *settingsFile, error) {
	h, err := hostNamed(name)
	if err != nil {
		return nil, nil, err
	}
	path := filepath.Join(project, filepath.FromSlash(h.file))
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > source.MaxFile) {
		return nil, nil, fmt.Errorf("%s is not a regular file of at most 8 MiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	file, err := parseSettings(path, string(data))
	if err != nil {
		return nil, nil, fmt.Errorf("%s was left as it is, because %w", path, err)
	}
	return h, file, nil
}

func (f *settingsFile) save() (Edit, error) {
	if f.text == f.read {
		return Edit{File: f.path}, nil
	}
	return Edit{File: f.path, Changed: true}, source.ReplaceFile(f.path, []byte(f.mark+f.text))
}
