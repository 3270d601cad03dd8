package hook

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

func settingsIn(t *testing.T, host, text string) (Command, string) {
	h, _ := hostNamed(host)
	c := Command{Program: "/bin/dogwood", Workspace: "/rules", Project: t.TempDir(), Host: host}
	file := filepath.Join(c.Project, h.file)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o750), os.WriteFile(file, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return c, file
}

func read(file string) string {
	data, _ := os.ReadFile(file) // A missing file reads as "".
	return string(data)
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	const theirs = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint.sh"}]}`
	for _, text := range []string{
		`{"model":"x"}`,
		"{\n\t\"z\": 1, // last\n\t\"a\": [\n\t\t\"b\",\n\t], /* why */\n}\n// the end",
		"\uFEFF{\r\n    \"model\": \"x\" // mine\r\n}\r\n",
		"{\n  \"hooks\": {\n    \"PreToolUse\": [\n      " + theirs + "\n      // more to come\n    ],\n    \"Stop\": []\n  },\n  \"env\": {\"A\": \"http://a\"}\n}\n",
		`{"hooks": {"PostToolUse": [` + theirs + `]}}`,
		"{\n  // nothing yet\n}\n",
	} {
		c, file := settingsIn(t, "claude-code", text)
		c.Observe = true
		first, err := Install(c)
		c.Observe = false
		second, _ := Install(c)
		installed := read(file)
		third, _ := Install(c)
		if _, invalid := hujson.Parse([]byte(strings.TrimPrefix(installed, "\uFEFF") + "\n")); err != nil || invalid != nil || !first.Changed || !second.Changed || third.Changed ||
			strings.Count(installed, " hook claude-code ") != 3 || strings.Contains(installed, "--observe") ||
			strings.Contains(text, "\r") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
			t.Errorf("%v, %v, and the file is\n%s", err, invalid, installed)
		}
		if _, err := Uninstall(c.Host, c.Project); err != nil || read(file) != text {
			t.Errorf("%v\nfrom %s\ngot  %q\nwant %q", err, installed, read(file), text)
		}
		if again, err := Uninstall(c.Host, c.Project); err != nil || again.Changed {
			t.Errorf("a second uninstall: %+v, %v", again, err)
		}
	}
}

func TestUninstallRemovesAFileThatHeldNothingElse(t *testing.T) {
	for _, host := range Hosts() {
		c := Command{Program: "/bin/dogwood", Workspace: "/rules", Project: t.TempDir(), Host: host}
		edit, err := Install(c)
		if value, _ := hujson.Parse([]byte(read(edit.File))); err != nil || !value.IsStandard() || !Installed(host, c.Project) {
			t.Fatalf("%s: %v\n%s", host, err, read(edit.File))
		}
		if _, err := Uninstall(host, c.Project); err != nil || read(edit.File) != "" {
			t.Errorf("%s: %v\n%s", host, err, read(edit.File))
		}
		if left, err := os.ReadDir(c.Project); err != nil || len(left) > 0 {
			t.Errorf("%s leaves %v, %v", host, left, err)
		}
	}
}

func TestUninstallKeepsAHookThatWasAddedBesideOurs(t *testing.T) {
	c, file := settingsIn(t, "codex", "")
	if _, err := Install(c); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(strings.Replace(read(file), `}]}`, `}, {"command": "mine"}]}`, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Uninstall(c.Host, c.Project)
	if got := strings.Join(strings.Fields(read(file)), ""); err != nil || got != `{"hooks":{"PreToolUse":[{"hooks":[{"command":"mine"}]}]}}` {
		t.Errorf("%v: %s", err, got)
	}
}

func TestSettingsThatCannotBeEditedAreLeftAlone(t *testing.T) {
	for text, says := range map[string]string{
		`{"a": }`: "line 1", `[]`: "JSON object", `{"hooks": []}`: "its hooks", `{"hooks": {"AfterTool": 1}}`: "hooks.AfterTool", "\xff\xfe{\x00}\x00": "UTF-8",
	} {
		c, file := settingsIn(t, "gemini", text)
		if _, err := Install(c); err == nil || !strings.Contains(err.Error(), says) || read(file) != text {
			t.Errorf("%q: %v, and the file holds %q", text, err, read(file))
		}
	}
}

func TestTheCommandSurvivesAnyPathAndTurnsEveryFailureIntoExit2(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `it's "a" $HOME `+"`b` \\ é;")
	c := Command{Program: filepath.Join(dir, "dogwood"), Workspace: dir, Project: dir, Host: "codex"}
	for script, want := range map[string]int{`test "$2" = "$6" -a -d "$2"`: 0, "exit 1": 2, "kill -9 $$": 2, "": 2} {
		err := errors.Join(os.MkdirAll(dir, 0o750), os.WriteFile(c.Program, []byte("#!/bin/sh\n"+script), 0o700))
		if script == "" {
			err = os.Remove(c.Program)
		}
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("sh", "-c", c.String())
		said, _ := cmd.CombinedOutput()
		if got := cmd.ProcessState.ExitCode(); got != want || want == 2 && !strings.Contains(string(said), "refused") {
			t.Errorf("%q: exit %d, want %d: %s", script, got, want, said)
		}
	}
}

func TestTheProjectIsTheRepositoryButNeverTheHomeFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	in := func(path string) string { return filepath.Join(home, path) }
	if err := errors.Join(os.MkdirAll(in(".git"), 0o750), os.MkdirAll(in("repo/.git"), 0o750)); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{{"repo/rules", "repo/rules", "repo"}, {"plain/src", "plain", "plain"}, {"plain", "rules", "plain"}} {
		if got := ProjectOf(in(c[0]), in(c[1])); got != in(c[2]) {
			t.Errorf("from %s: %s, want %s", c[0], got, c[2])
		}
	}
}
