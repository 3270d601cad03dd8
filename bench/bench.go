package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// bench is what every scenario is given.
type bench struct {
	results
	dogwood  string // the binary under test
	baseline string // an earlier binary, or ""
	checkout string // an earlier checkout, or ""
	self     string // this program, which also plays the baseline servers
	root     string // the repository
	dir      string // scratch space

	keep, quick bool
	fixedRounds int
	started     int // processes so far
}

// missing is a peer or a data set that is not installed. Its rows are "not run".
type missing string

func (m missing) Error() string { return "needs " + string(m) }

// errMismatch means that one side of a comparison gave a wrong answer, so its speed is not reported.
var errMismatch = errors.New("the answers differ")

func mismatch(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errMismatch, fmt.Sprintf(format, args...))
}

func (b *bench) prepare(ctx context.Context) (err error) {
	module, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	b.root = filepath.Dir(strings.TrimSpace(string(module)))
	if _, absent := os.Stat(filepath.Join(b.root, "cmd", "dogwood")); err != nil || absent != nil {
		return errors.New("run it inside Dogwood's repository, with go on the PATH")
	}
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	if _, err := b.folder(outputFolder, nil); err != nil {
		return err
	}
	if b.dogwood == "" {
		b.dogwood = filepath.Join(b.dir, "dogwood")
		return b.goCommand(ctx, "build", "-o", b.dogwood, "./cmd/dogwood")
	}
	if b.dogwood, err = exec.LookPath(b.dogwood); err != nil {
		return err
	}
	b.dogwood, err = filepath.Abs(b.dogwood)
	return err
}

func (b *bench) goCommand(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = b.root
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// size picks the amount of work.
func (b *bench) size(full, quick int) int {
	if b.quick {
		return quick
	}
	return full
}

// rounds is how often each side runs.
func (b *bench) rounds(usual int) int {
	if b.fixedRounds > 0 {
		return b.fixedRounds
	}
	return b.size(usual, 1)
}

// shared finds public data, which lives beside the repository.
func (b *bench) shared(path string) (string, error) {
	full := filepath.Join(b.root, "..", "shared", path)
	if _, err := os.Stat(full); err != nil {
		return "", missing("../shared/" + path)
	}
	return full, nil
}

func program(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", missing(name + " on the PATH")
	}
	return filepath.Abs(path)
}

// emptyFolder refuses a folder with files in it, since scenarios write over their own.
func emptyFolder(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if entries, err := os.ReadDir(dir); err != nil {
		return "", err
	} else if len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty; give -keep a new folder", dir)
	}
	return filepath.Abs(dir)
}

// discard frees scratch space, unless it is to be kept.
func (b *bench) discard(dir string) {
	if !b.keep {
		_ = os.RemoveAll(dir) // On failure, it stays in the system's temporary folder.
	}
}

// folder makes a scratch folder anew, with these files in it.
func (b *bench) folder(name string, files map[string]string) (string, error) {
	dir := filepath.Join(b.dir, name)
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return "", err
	}
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// findPython finds the interpreter itself, so that a version manager's script is not timed with it.
func findPython(ctx context.Context, module string) (string, error) {
	path, err := exec.CommandContext(ctx, "python3", "-c", "import sys, "+module+"; print(sys.executable)").Output()
	if err != nil {
		return "", missing("python3 with " + module)
	}
	return strings.TrimSpace(string(path)), nil
}
