package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/guard/path"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// privateFiles returns the absolute paths of the state, the log and the keys, which hold what masks hide.
func (w *Workspace) privateFiles() []string {
	private := []string{".dogwood", w.Settings.Audit.Dir}
	if file, err := settings.ExpandVariables(w.Settings.State.File); err == nil && file != "" {
		private = append(private, file, file+"-wal", file+"-shm", file+"-marks", file+"-buckets")
	}
	if config, err := os.UserConfigDir(); err == nil {
		private = append(private, filepath.Join(config, "dogwood"))
	}
	for i, name := range private {
		private[i] = Resolve(w.Dir, name)
	}
	return private
}

// OwnFiles returns the absolute paths of the files and folders that decide calls or hold their records.
func (w *Workspace) OwnFiles() []string {
	s, own := w.Settings, append(w.privateFiles(), LockFile)
	for _, overlay := range s.Overlays {
		if full, err := filepath.Abs(overlay.Name); err == nil {
			own = append(own, full)
		}
	}
	own = append(own, w.rulesIn(".")...)
	for _, pack := range w.Packs {
		// The path is not cleaned, because a load follows links before it applies "..". A built-in pack is not on
		// disk, and is skipped.
		if dir, err := filepath.EvalSymlinks(w.Dir + "/" + pack.Dir); err == nil {
			own = append(own, w.rulesIn(dir)...)
		}
	}
	for _, tool := range w.Tools {
		own = slices.Concat(own, tool.Input.Files(), tool.Output.Files())
	}
	for i, name := range own {
		own[i] = Resolve(w.Dir, name)
	}
	slices.Sort(own)
	return slices.Compact(own)
}

// rulesIn returns the paths at which the workspace or a pack keeps its rules. It also lists each symbolic link among
// them, since the file that a link points to holds rules too.
func (w *Workspace) rulesIn(dir string) (names []string) {
	for _, name := range []string{"contracts", "policies", "schemas", settings.File} {
		top := Resolve(w.Dir, filepath.Join(dir, name))
		names = append(names, top)
		_ = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type() == fs.ModeSymlink {
				names = append(names, filepath.Join(top, name))
			}
			return nil
		})
	}
	return names
}

// SharesDisk reports whether the gateway starts a tool's server itself, so that both see the same files.
func (w *Workspace) SharesDisk(tool *Tool) bool {
	return slices.ContainsFunc(w.Settings.Upstreams, func(u settings.Upstream) bool {
		return u.Name == tool.Upstream.Name && u.MCP != nil && len(u.MCP.Command) > 0
	})
}

// LocalDisk returns a view of this machine's disk for one call of a tool. Relative paths are resolved from bases.
func (w *Workspace) LocalDisk(tool *Tool, bases ...string) *path.Disk {
	disk := &path.Disk{Bases: bases, Private: w.privateFiles()}
	if tool.Permission != contract.Read || tool.Shell != nil { // Only a tool that can write needs this, and it costs a walk of the rules' folders.
		disk.Own = w.OwnFiles()
	}
	return disk
}

// DiskOf returns LocalDisk for a tool whose server the gateway starts itself, and nil for any other tool. The server
// runs in dir, and its client may have given it roots.
func (w *Workspace) DiskOf(tool *Tool, dir string, roots []string) *path.Disk {
	at := slices.IndexFunc(w.Settings.Upstreams, func(u settings.Upstream) bool { return u.Name == tool.Upstream.Name })
	if !w.SharesDisk(tool) {
		return nil
	}
	disk := w.LocalDisk(tool, slices.Clone(roots)...)
	// A file server resolves a relative path from the folders on its command line.
	for _, word := range w.Settings.Upstreams[at].MCP.Command[1:] {
		word, _ = settings.ExpandVariables(word)
		if _, value, found := strings.Cut(word, "="); found && strings.HasPrefix(word, "-") {
			word = value
		}
		if home, err := os.UserHomeDir(); err == nil && (word == "~" || strings.HasPrefix(word, "~/")) {
			word = home + word[1:]
		}
		if info, err := os.Stat(Resolve(dir, word)); err == nil && info.IsDir() && word != "" {
			disk.Bases = append(disk.Bases, Resolve(dir, word))
		}
	}
	if disk.Served = disk.Bases; len(disk.Served) == 0 {
		disk.Served = []string{dir}
	}
	disk.Bases = append(disk.Bases, dir)
	return disk
}
