// Package testenv finds what some tests need from outside the repository. A test
// skips when that is absent, and fails instead when CI=true.
package testenv

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root returns the repository's folder.
func Root(tb testing.TB) string {
	tb.Helper()
	for dir := startedIn; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("no go.mod above " + startedIn)
	return ""
}

var startedIn, _ = os.Getwd()

// Shared returns a path under the shared folder beside the repository, which
// holds public data that the repository does not.
func Shared(tb testing.TB, path string) string {
	tb.Helper()
	full := filepath.Join(Root(tb), "..", "shared", path)
	if _, err := os.Stat(full); err != nil {
		Missing(tb, "needs ../shared/%s", path)
	}
	return full
}

// Program returns the path of a program on the PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, "needs %s on the PATH", name)
	}
	return path
}

// Missing ends a test that lacks something.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// Seed fixes the seed and the number of cases of the rapid property test that
// follows, unless -rapid.seed or -rapid.checks was given. Such tests do not run
// in parallel.
func Seed(tb testing.TB, checks int) {
	tb.Helper()
	for name, value := range map[string]string{"rapid.seed": "20260131", "rapid.checks": fmt.Sprint(checks), "rapid.nofailfile": "true"} {
		setting := flag.Lookup(name)
		if setting.Value.String() != setting.DefValue {
			continue
		}
		if err := setting.Value.Set(value); err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(func() { _ = setting.Value.Set(setting.DefValue) })
	}
}
