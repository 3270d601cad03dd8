package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func TestTheExamplesProofsHold(t *testing.T) {
	testenv.Program(t, "z3")
	out, err := exec.CommandContext(t.Context(), "dogwood", "-C", filepath.Join(testenv.Root(t), "examples"), "prove").CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("6 proved")) || bytes.Contains(out, []byte("note:")) {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestTheAirlinesLookUpRuleIsProvedAndItsRemovalRefuted(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "z3")
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testenv.Shared(t, "airline"))); err != nil {
		t.Fatal(err)
	}
	runIn(t, dir, 0, "import", "tools", testenv.Shared(t, "data/traces/tau-bench/airline/tools.json"))
	claims := filepath.Join(dir, "claims.yaml")
	if err := os.WriteFile(claims, []byte(`proofs:
  - name: a reservation is looked up or booked before one is changed
    order: {first: [get_reservation_details, book_reservation], then: [cancel_reservation, "update_reservation_*"]}
`), 0o600); err != nil {
		t.Fatal(err)
	}
	runIn(t, dir, 0, "prove", claims)

	// current_cabin fails without the fact, and so refuses too. It has to go with the rule.
	rules, _ := filepath.Glob(filepath.Join(dir, "contracts", "*"))
	removal := strings.NewReplacer("args.reservation_id in facts.reservation", "'true'", "facts.reservation[args.reservation_id].cabin", `"economy"`)
	for _, name := range rules {
		text, err := os.ReadFile(name)
		if err = errors.Join(err, os.Remove(name), os.WriteFile(name, []byte(removal.Replace(string(text))), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if out := runIn(t, dir, 1, "prove", claims); !strings.Contains(out, "1. airline calls update_reservation_") || strings.Contains(out, "  2. ") {
		t.Errorf("got %s", out)
	}
}
