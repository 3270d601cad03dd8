package shell_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/guard/path"
	"github.com/dogwood-cli/dogwood/internal/guard/shell"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// In these, S is a script, Q a quoted one, C a simple command and W a word. BASH and the
// other capitals are real programs, which are named by their paths and only start stubs.
var (
	scripts = []string{
		"C", "C", "C", "S; S", "S\nS", "S\nS", "S && S", "S || S", "{ S; } | C", "( S )", "{ S; }", "! { S; }", "{ S; } & wait",
		"if S; then S; else S; fi", "case W in a*) S;& *) S;; esac", "for x in W W; do S; done", "for i in 1 2; do S; break; S; done",
		"for i in 1 2; do C; S; done", "while no; do S; done", "until S; do break; done", "{ S; } < W", "C < W", "C <(S)",
		"f() { S; }; f W W", "g() { local x=W; S; return; S; }; g W", "x=W", "x=W", "y=W", "x+=W", "export y=W", "x=(W W)", "x=W C",
		"unset x", "read x <<< W", "set -- W W", "shift", "declare x=W", "IFS=/", "printf -v y W", "((x=1))", "exit",
		"cd d", "cd d", "cd none", "cd ..", "cd -", "cd", "cd W", "pushd d", "popd", "command cd d", "cd link",
		"BASH -c Q", "x=W BASH -c Q _ W", "eval Q", "trap Q EXIT", "{ ok <<EOF\n$(C)\nEOF\n}", "{ ok <<'EOF'\n$(C)\nEOF\n}",
		"[[ W == W ]]", ": $(( $(C) + 1 ))", "ok W#$(C)", "ok W #$(C)\n:", "echo W | XARGS C", "FIND d -maxdepth 0 -exec C {} \\;",
	}
	commands = []string{
		"ok W", "ok W W", "no W", "run W", "run W W", "r'u'n W", "\\run W", "{run,W}", "$'\\x72un' W", "W W", "command C", "ENV x=W C", "NICE -n 1 C",
	}
	words = []string{
		"a", "b", "d", "run", "d/a", "../a", "'a b'", "\"a\\\"\\b\"", "a\\ b", "WW", "WW", "$x", "$x", "\"$x\"", "${y}", "\"$y\"", "$1", "\"$@\"", "\"${x[@]}\"",
		"${x:-b}", "${x%b}", "${y##*/}", "{a,b}", "*", "a*", "d/?", "'*'", "[ab]", "~", "~/a", "\"$HOME\"", "\"$PWD\"/a", "\"$(pwd)\"", "$(C)", "`ok a`", "''",
		"\"${z:-$(C)}\"", "\"$(cat <<'EOF'\na)\nEOF\n)\"",
	}
)

// drawText fills in a form. The deeper it is, the likelier a plain one.
func drawText(t *rapid.T, forms []string, depth int) string {
	if depth <= 0 {
		forms = forms[:3]
	}
	form := rapid.SampledFrom(forms).Draw(t, "form")
	var text strings.Builder
	for i, letter := range form {
		isCapital := func(at int) bool { return at >= 0 && at < len(form) && form[at] >= 'A' && form[at] <= 'Z' }
		switch alone := form == "WW" || !isCapital(i-1) && !isCapital(i+1); {
		case alone && letter == 'S':
			text.WriteString(drawText(t, scripts, depth-1))
		case alone && letter == 'C':
			text.WriteString(drawText(t, commands, depth-1))
		case alone && letter == 'W':
			text.WriteString(drawText(t, words, depth-1))
		case alone && letter == 'Q':
			quoted, _ := syntax.Quote(drawText(t, scripts, depth-1), syntax.LangBash)
			text.WriteString(quoted)
		default:
			text.WriteRune(letter)
		}
	}
	return text.String()
}

// scratch makes a folder to run in, and stubs that only log their names, folders and arguments.
func scratch(t *testing.T) (top string) {
	top, _ = filepath.EvalSymlinks(t.TempDir())
	files := map[string]string{"home/a": "", "w/p/a": "", "w/p/ab": "", "w/p/d/a": "", "w/p/d/d/b": ""}
	for name, status := range map[string]int{"ok": 0, "run": 0, "no": 1} {
		files["bin/"+name] = fmt.Sprintf("#!/bin/sh\nline=%s\nfor a in \"$(pwd -P)\" \"$@\"; do line=\"$line\x1f$a\"; done\nprintf '%%s\x1e' \"$line\" >> '%s/log'\nexit %d\n", name, top, status)
	}
	files["bin/cat"] = "#!/bin/sh\nwhile read -r line; do printf '%s\\n' \"$line\"; done\n"
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(top, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("d/d", top+"/w/p/link"); err != nil {
		t.Skip("needs symbolic links:", err)
	}
	return top
}

func TestWhateverBashRunsWasAPart(t *testing.T) {
	bash := testenv.Program(t, "bash")
	programs := strings.NewReplacer("BASH", bash, "ENV", testenv.Program(t, "env"), "NICE", testenv.Program(t, "nice"),
		"XARGS", testenv.Program(t, "xargs"), "FIND", testenv.Program(t, "find"))
	top := scratch(t)
	dir, judged := top+"/w/p", 0
	t.Setenv("HOME", top+"/home")
	compare := func(script string, fail func(string, ...any)) {
		script = programs.Replace(script)
		disk := &path.Disk{Bases: []string{dir}}
		parts, err := shell.Parts(script, guard.Folders{Dir: dir, Project: dir}, disk.Glob)
		if err != nil || slices.ContainsFunc(parts, func(p guard.Part) bool { return p.Kind == guard.Opaque }) {
			return
		}
		_ = os.Remove(top + "/log")
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		command := exec.CommandContext(ctx, bash, "--norc", "--noprofile", "-c", script)
		command.Dir, command.Env = dir, []string{"PATH=" + top + "/bin", "HOME=" + top + "/home"}
		_, _ = command.CombinedOutput() // This waits for all that the script has started.
		log, _ := os.ReadFile(top + "/log")
		leadsTo := func(written string) string {
			written = strings.Replace(written, "~", top+"/home", 1)
			if followed := disk.Resolve(written).Real; followed != "" {
				return followed
			}
			return filepath.Clean(written)
		}
		for run := range strings.SplitSeq(strings.TrimSuffix(string(log), "\x1e"), "\x1e") {
			fields := strings.Split(run, "\x1f")
			if len(fields) < 2 {
				continue
			}
			judged++
			if !slices.ContainsFunc(parts, func(p guard.Part) bool { return p.Program == fields[0] }) {
				fail("%s\nran %q, which is no part", script, fields)
			}
			computed := slices.ContainsFunc(parts, func(p guard.Part) bool { return p.Program == fields[0] && p.Computed })
			for _, operand := range fields[2:] {
				// A ~ that the shell left alone is taken for the home folder, and text with lines for no path.
				if computed || operand == "" || strings.ContainsAny(operand, "~\n") || strings.Contains(operand, "/dev/fd") || strings.Count(fields[1]+operand, top) > 2 || strings.Index(operand, top) > 0 {
					continue
				}
				used := leadsTo(guard.Join(fields[1], operand))
				if !slices.ContainsFunc(parts, func(p guard.Part) bool { return p.Written != "" && leadsTo(p.Written) == used }) {
					fail("%s\nran %q, and %s is no part", script, fields, used)
				}
			}
		}
	}
	for line := range strings.Lines(string(testenv.ReadFile(t, "testdata/corners.txt"))) {
		compare(strings.ReplaceAll(line, "⏎", "\n"), t.Errorf)
	}
	testenv.Seed(t, 60)
	rapid.Check(t, func(t *rapid.T) { compare(drawText(t, []string{"S\nS\nS\nrun W"}, 5), t.Fatalf) })
	if judged < 80 {
		t.Errorf("only %d runs were judged", judged)
	}
}
