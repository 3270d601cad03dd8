package scaffold

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAddingAPackKeepsWindowsLineEnds(t *testing.T) {
	const before = "# ours\r\nversion: 1\r\n"
	for name, start := range map[string]string{"plain": "", "with a byte order mark": "\ufeff"} {
		file := filepath.Join(t.TempDir(), "dogwood.yaml")
		if err := os.WriteFile(file, []byte(start+before), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := WritePack(filepath.Dir(file), "coding-agent"); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, err := os.ReadFile(file)
		if want := before + "extends: [builtin:coding-agent]\r\n"; err != nil || string(got) != want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, want)
		}
	}
}
