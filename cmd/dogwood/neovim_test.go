package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// Neovim is set up with the manual's own lines, and driven by testdata/neovim.lua.
func TestNeovimEditsAPolicyThroughTheLanguageServer(t *testing.T) {
	nvim, blocks := testenv.Program(t, "nvim"), readManualPage(t, "docs/editors.md").Blocks
	setup := blocks[slices.IndexFunc(blocks, func(block manualBlock) bool { return strings.Contains(block.Text, "vim.lsp") })]
	dir, home := filepath.Join(t.TempDir(), "examples"), writeWorkspace(t, t.TempDir(), "init.lua", setup.Text)
	if err := copyExamples(testenv.Root(t), dir); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), nvim, "--headless", "-n", "-u", filepath.Join(home, "init.lua"), "-l", filepath.Join(testenv.Root(t), "cmd/dogwood/testdata/neovim.lua"))
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+home)
	for _, kind := range []string{"CONFIG", "DATA", "STATE", "CACHE"} {
		cmd.Env = append(cmd.Env, "XDG_"+kind+"_HOME="+home)
	}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "all steps passed") {
		t.Fatalf("%v\n%s", err, output)
	}
}
