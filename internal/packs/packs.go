// Package packs holds the packs that come with the binary.
package packs

import (
	"embed"
	"io/fs"
)

// Prefix starts the name of a built-in pack, and of each of its files.
const Prefix = "builtin:"

//go:embed builtin
var embedded embed.FS

// Files has one folder a pack.
func Files() fs.FS {
	files, _ := fs.Sub(embedded, "builtin") // The name is valid.
	return files
}

// Names returns the packs' names in order, without the prefix.
func Names() []string {
	var names []string
	entries, _ := fs.ReadDir(Files(), ".") // The folder is embedded.
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}
