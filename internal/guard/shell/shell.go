// Package shell finds the parts of a shell command without running it.
package shell

import "github.com/dogwood-cli/dogwood/internal/guard"

// Glob returns the paths that a pattern matches, or false if it cannot be expanded.
type Glob func(pattern string) (matches []string, expanded bool)

// Parts takes every command to be opaque.
func Parts(string, guard.Folders, Glob) ([]guard.Part, error) {
	return []guard.Part{{Kind: guard.Opaque, Reason: "a command that was not read"}}, nil
}
