package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// SharedFiles returns the shared files that match a pattern.
func SharedFiles(tb testing.TB, pattern string) []string {
	tb.Helper()
	files, err := filepath.Glob(filepath.Join(Shared(tb, "."), pattern))
	if err != nil || len(files) == 0 {
		Missing(tb, "needs ../shared/%s", pattern)
	}
	return files
}

// ReadFile returns what a file holds.
func ReadFile(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}
