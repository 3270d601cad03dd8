package main

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestTheExamplesProofsHold(t *testing.T) {
	testenv.Program(t, "z3")
	out, err := exec.CommandContext(t.Context(), "dogwood", "-C", filepath.Join(testenv.Root(t), "examples"), "prove").CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("3 proved")) || bytes.Contains(out, []byte("note:")) {
		t.Errorf("%v\n%s", err, out)
	}
}
