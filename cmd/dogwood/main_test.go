package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts and golden files")

// TestMain puts this test binary on the PATH as dogwood.
func TestMain(m *testing.M) {
	testscript.Main(withOwnKey{m}, map[string]func(){"dogwood": main})
}

// withOwnKey keeps the gateways of the tests from making a key for evidence in the user's own configuration folder.
type withOwnKey struct{ *testing.M }

func (m withOwnKey) Run() int {
	key, err := age.GenerateX25519Identity()
	if err != nil || os.Setenv("DOGWOOD_IDENTITY", key.String()) != nil {
		panic(err)
	}
	return m.M.Run()
}

// TestScripts runs testdata/script. Beside testscript's own commands there are:
//
//	exits CODE PROGRAM ARG...   run a program and check its exact exit code
//	examples DIR                copy the example workspace to DIR
func TestScripts(t *testing.T) {
	root := testenv.Root(t)
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"examples": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(copyExamples(root, ts.MkAbs(args[0])))
			},
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// copyExamples copies the example workspace, without any state that running it left.
func copyExamples(root, to string) error {
	if err := os.CopyFS(to, os.DirFS(filepath.Join(root, "examples"))); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(to, ".dogwood"))
}
