// Package workspacetest builds workspaces for tests from txtar archives.
package workspacetest

import (
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Files turns an archive of "-- name --" sections into a file system.
func Files(archive string) fstest.MapFS {
	files := fstest.MapFS{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	return files
}

// Try loads an archive that may be broken.
func Try(archive string) (*workspace.Workspace, source.Diagnostics) {
	return workspace.LoadFS(Files(archive), ".", nil)
}

// Load loads an archive, and fails the test if it is broken.
func Load(tb testing.TB, archive string) *workspace.Workspace {
	tb.Helper()
	ws, problems := Try(archive)
	if err := problems.Err(); err != nil {
		tb.Fatal(err)
	}
	return ws
}
