package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A template can call any method by its name. If one is ever executed, the linker keeps
// every exported method of every type, which adds about 9 MB to the binary.
func TestNothingInTheBinaryExecutesATemplate(t *testing.T) {
	t.Parallel()
	// These execute one only in functions that Dogwood does not call.
	harmless := []string{"github.com/spf13/cobra", "cel.dev/cel-go/cel"}
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		names := strings.Fields(line)
		if (slices.Contains(names[1:], "text/template") || slices.Contains(names[1:], "html/template")) && !slices.Contains(harmless, names[0]) {
			t.Errorf("%s imports a template package", names[0])
		}
	}
}
