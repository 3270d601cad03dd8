package shell_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/guard/path"
	"github.com/dogwood-cli/dogwood/internal/guard/shell"
)

var project = guard.Folders{Dir: "/p", Project: "/p"}

func noDisk(string) ([]string, bool) { return nil, false }

// describe writes a path as /p/a:read, and a command as git(push,main;--force):send, with a ! if it is computed.
func describe(p guard.Part) string {
	effects := ":" + strings.Join(p.Effects.Names(), "+")
	switch p.Kind {
	case guard.Opaque:
		return "opaque"
	case guard.Path:
		return p.Path + effects
	}
	text := fmt.Sprintf("%s(%s;%s)%s", p.Program, strings.Join(p.Args, ","), strings.Join(p.Flags, ","), effects)
	if p.Computed {
		text += "!"
	}
	return text
}

// check holds a command to a line of testdata/parts.txt.
func check(t *testing.T, command, want string, folders guard.Folders, glob shell.Glob) {
	t.Helper()
	parts, err := shell.Parts(command, folders, glob)
	if err != nil {
		t.Errorf("%s: %v", command, err)
	}
	var got []string
	asks := false
	for _, part := range parts {
		got = append(got, describe(part))
		asks = asks || part.Kind == guard.Opaque || part.Computed && part.Effects != 0
	}
	wants := strings.Fields(want)
	if slices.Contains(wants, "unsure") != asks && !slices.Contains(wants, "opaque") {
		t.Errorf("%s: unsure is %t, with %s", command, asks, got)
	}
	for _, one := range wants {
		start, unwanted := strings.CutPrefix(one, "-")
		start, isStart := strings.CutSuffix(start, "…")
		matches := func(part string) bool { return part == start || isStart && strings.HasPrefix(part, start) }
		if one != "unsure" && slices.ContainsFunc(got, matches) == unwanted {
			t.Errorf("%s: want %s, got %s", command, one, got)
		}
	}
}

func TestParts(t *testing.T) {
	text, err := os.ReadFile("testdata/parts.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if command, want, isCase := strings.Cut(line, " ==> "); isCase && !strings.HasPrefix(line, "#") {
			check(t, strings.ReplaceAll(command, "⏎", "\n"), want, project, noDisk)
		}
	}
}

func TestGlobsAreExpandedOnASharedDisk(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".env", "a.go", "key.pem", "sub/b.go", "sub/deep/c.go", "w[1]/d"} {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for command, want := range map[string]string{
		"cat *":                            "@a.go:read @key.pem:read -@.env…",
		"cat .e*":                          "@.env:read",
		"cat .[e]n?":                       "@.env:read",
		"cat '*'":                          "@*:read -@a.go…",
		"cat k*.pe[a-z]":                   "@key.pem:read",
		"cat sub/../*.pem":                 "@key.pem:read",
		"cd sub && cat *.go":               "@sub/b.go:read -@a.go…",
		"cd 'w[1]' && cat *":               "@w[1]/d:read",
		"cat **/*.go":                      "@a.go:read @sub/deep/c.go:read",
		"x='.e*'; cat $x":                  "@.env:read",
		"for f in */*.go; do cat $f; done": "@sub/b.go:read",
		"rm -f none*":                      "@none*:write+delete",
		"git stash pop; cat .n*":           "unsure",
		"while a; do cat *; shopt -s dotglob; done": "unsure",
		"shopt -s dotglob; cat *":                   "unsure",
		"for d in */; do ls \"$d\"; done":           "@sub: -@a.go…",
	} {
		// With no tags, paths stay relative.
		for prefix, folders := range map[string]guard.Folders{dir + "/": {Dir: dir, Project: dir}, "": guard.FoldersOf(nil)} {
			disk := &path.Disk{Bases: []string{dir}}
			check(t, command, strings.ReplaceAll(want, "@", prefix), folders, disk.Glob)
		}
	}
}

func TestACommandKnowsItsSubcommandAndAPathItsPlace(t *testing.T) {
	for command, want := range map[string]string{
		"git -C . -c user.name=a --no-pager push origin main": "push", "git --unheard-of x push": "push", "kubectl -n prod delete pod a": "delete",
		"docker -H x compose up": "compose", "npm --prefix web publish": "publish", "cargo +nightly publish": "publish", "terraform -chdir=a destroy": "destroy",
		"git subtree push -P a origin main": "push", "ls": "", "tool --quiet build": "build",
	} {
		if parts, _ := shell.Parts(command, project, noDisk); parts[0].Subcommand != want {
			t.Errorf("%s: the subcommand is %q", command, parts[0].Subcommand)
		}
	}
	for operand, want := range map[string]string{"a/b": "a/b", ".": ".", "/p/a": "a", "../p/a": "a", "..": "", "/pq": "", "~": "", "$X/a": "", "a/$X": ""} {
		if parts, _ := shell.Parts("rm "+operand, project, noDisk); parts[1].Relative != want || parts[1].UsedBy != "rm" {
			t.Errorf("%s gives %+v", operand, parts[1])
		}
	}
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// longCommands are each read whole, or refused with the limit that they are past.
var longCommands = map[string]struct{ command, limit string }{
	"a long document":  {"cat > a <<'EOF'\n" + strings.Repeat("some text\n", 90_000) + "EOF\n", ""},
	"a long list":      {numbered("echo %d && ", 4000) + "true\n", ""},
	"many folders":     {numbered("cd d%d; ls\n", 500), ""},
	"many branches":    {numbered("test -f a && x%d=1\n", 100), ""},
	"nested loops":     {"for a in {1..99}; do for b in {1..99}; do for c in {1..99}; do echo $a$b$c; done; done; done\n", ""},
	"many braces":      {"echo " + strings.Repeat("{a,b}", 200) + "\n", ""},
	"too long":         {strings.Repeat("x", shell.MostBytes), "1 MiB"},
	"too many parts":   {numbered("a%d\n", shell.MostParts), "10,000 parts"},
	"too deep":         {strings.Repeat("( ", 70) + "a" + strings.Repeat(" )", 70) + "\n", "64 levels"},
	"deep wrappers":    {strings.Repeat("env ", 5000), "64 levels"},
	"many variables":   {numbered("x%d=1\n", 1100), "1,000 variables"},
	"a value doubles":  {"x=ab\n" + strings.Repeat("x=$x$x\n", 60), "million steps"},
	"an array doubles": {"x=(a)\n" + strings.Repeat("x=(\"${x[@]}\" \"${x[@]}\")\n", 60), "million steps"},
	"calls double":     {doubling(28), "million steps"},
}

func doubling(levels int) string {
	text := "g0() { :; }\n"
	for i := range levels {
		text += fmt.Sprintf("g%d() { g%d; g%[2]d; }\n", i+1, i)
	}
	return text + fmt.Sprintf("g%d\n", levels)
}

func TestALongCommandIsReadWholeOrRefused(t *testing.T) {
	for name, c := range longCommands {
		parts, err := shell.Parts(c.command+"cat /.env", project, noDisk)
		found := slices.ContainsFunc(parts, func(p guard.Part) bool { return p.Path == "/.env" })
		if c.limit == "" && !found || c.limit != "" && (err == nil || !strings.Contains(err.Error(), c.limit)) {
			t.Errorf("%s: %d parts, and the error %v", name, len(parts), err)
		}
	}
}

func BenchmarkLongCommands(b *testing.B) {
	for name, c := range longCommands {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = shell.Parts(c.command+"true", project, noDisk)
			}
		})
	}
}

func FuzzParts(f *testing.F) {
	text, _ := os.ReadFile("testdata/parts.txt")
	for line := range strings.Lines(string(text)) {
		command, _, _ := strings.Cut(line, " ==> ")
		f.Add(strings.ReplaceAll(command, "⏎", "\n"))
	}
	f.Fuzz(func(t *testing.T, command string) {
		// Whatever follows the first line, bash has run that line by then.
		parts, err := shell.Parts("cat /.env\n"+command, project, noDisk)
		if err == nil && !slices.ContainsFunc(parts, func(p guard.Part) bool { return p.Kind == guard.Opaque || p.Path == "/.env" }) {
			t.Errorf("the first line is lost among %v", parts)
		}
		for _, part := range parts {
			if part.Kind == guard.Path && (part.Path != guard.Clean(part.Path) || strings.Contains(part.Path, "\x00")) {
				t.Errorf("%q is not clean", part.Path)
			}
		}
	})
}
