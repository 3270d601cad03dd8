package runtime_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func shellTool(more string) string {
	return oneTool("exec", "{properties: {command: {type: string}}}", unlimited+"confirm: false\n"+more)
}

func command(text string) string {
	return string(jsonvalue.Encode(jsonvalue.Object{"command": text}))
}

func inFolder(dir, project string) func(*decide.Call) {
	return func(c *decide.Call) { c.Tags = map[string]string{guard.DirTag: dir, guard.ProjectTag: project} }
}

// onDisk gives the harness's tools a disk, on which the workspace lies in dir.
func (h *harness) onDisk(dir string, bases ...string) {
	h.Workspace().Dir = dir
	h.Engine = runtime.New(h.Workspace(), runtime.Options{
		Store: h, Backend: h, Audit: h,
		Disk: func(ws *workspace.Workspace, tool *workspace.Tool) decide.Disk { return ws.LocalDisk(tool, bases...) },
	})
}

// folderWith makes a scratch folder with some empty files, and a scratch home folder.
func folderWith(t *testing.T, names ...string) string {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", dir+"/home")
	t.Setenv("XDG_CONFIG_HOME", dir+"/home/.config")
	for _, name := range names {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTheStrictestPartDecidesAndIsNamed(t *testing.T) {
	h := newHarness(t, shellTool("shell: {argument: command}\n"+when(`context has part.name && context.part.name == ".env"`)+`
@id("main") @confirm forbid (principal, action, resource)
when { context has part.program && context.part.program == "git" && context.part.args.containsAll(["push", "main"]) };`))
	for text, want := range map[string]struct {
		code  decide.Code
		about string
	}{
		"": {decide.OK, ""}, "git push origin feature/domain-fix": {decide.OK, ""},
		"make && git -C . push origin main":  {decide.ConfirmationRequired, "the command git push origin main"},
		"git push origin main; cat sub/.env": {decide.PolicyDenied, "the path sub/.env"},
		"ls | sh":                            {decide.ConfirmationRequired, "piped into a shell"},
		"eval cat .env":                      {decide.PolicyDenied, "the path .env"},
		strings.Repeat("nice ", 100):         {decide.RuleViolation, "64 levels"},
	} {
		if a := h.expect(want.code, command(text)); !strings.Contains(a.Decision.Message, want.about) {
			t.Errorf("%s: the message is %q", text, a.Decision.Message)
		}
	}
}

func TestAContractSaysWhatIsDoneWithAnOpaqueCommand(t *testing.T) {
	for setting, want := range map[string]decide.Code{"allow": decide.OK, "confirm": decide.ConfirmationRequired, "deny": decide.RuleViolation} {
		h := newHarness(t, shellTool("shell: {argument: command, opaque: "+setting+"}"))
		h.expect(decide.OK, command("ls"))
		h.expect(want, command("$x"))
	}
	for _, schema := range []string{"{properties: {cmd: {type: string}}}", "{properties: {command: {type: [string, array]}}}", "{properties: {command: {}}}"} {
		if _, problems := workspacetest.Try(oneTool("exec", schema, "shell: {argument: command}")); !problems.HasErrors() {
			t.Errorf("%s loads, though its command may go unread", schema)
		}
	}
}

func TestAnExpressionReadsThePartsAndNoRecordShowsAMaskedOne(t *testing.T) {
	h := newHarness(t, shellTool(`shell: {argument: command}
sensitive_fields: [command]
remember: [{fact: last, value: parts}]
rules: [{check: '!parts.exists(p, has(p.program) && p.program == "curl")'}]
`+when(`context has part.name && context.part.name == "hushed"`)))
	h.expect(decide.RuleViolation, command("env curl a"))
	h.expect(decide.OK, command("ls hushed-up"))
	h.expect(decide.PolicyDenied, command("cat ./hushed"))
	for _, record := range h.records {
		if line, _ := record.Marshal(); strings.Contains(string(line), "hushed") {
			t.Errorf("the record is %s", line)
		}
	}
}

func TestACommandLeavesDogwoodsOwnFilesAlone(t *testing.T) {
	dir := folderWith(t, "p/w/policies/a.cedar", "p/w/shapes/in.json", "p/w/.dogwood/state.db", "p/src/a.pyc", "p/policies/a.md")
	h := newHarness(t, oneTool("exec", "{$ref: ../shapes/in.json}", unlimited+"confirm: false\nshell: {argument: command}")+
		"-- shapes/in.json --\n"+`{"type": "object", "properties": {"command": {"type": "string"}}}`)
	h.onDisk(dir+"/p/w", dir+"/p")
	for want, commands := range map[decide.Code][]string{
		decide.OK: {
			"cat w/policies/a.cedar", "ls w/.dogwood", "echo a > policies/a.cedar", "rm -rf src policies", "cp -r src .", "cp src/a.pyc w", "mkdir -p w",
			"find . -name '*.pyc' -delete", "grep -r a .", "prettier --write .", "cp w/policies/a.cedar /tmp",
		},
		decide.RuleViolation: {
			"echo a > w/policies/b.cedar", "cd w && sed -i s/a/b/ policies/*", "rm -rf w", "rm -r *", "mv w v", "rm -rf ..", "cp -r /srv/w .", "rsync -a /tmp/a/ w",
			"tee w/shapes/in.json", "cat w/.dogwood/state.db", "cat ~/.config/dogwood/key", "find . -name '*.cedar' -delete", "find . -name w | xargs rm -r",
			"ln -s w v; touch v/dogwood.yaml", "tool --out=w/dogwood.yaml", "git clean -fdx",
		},
	} {
		for _, text := range commands {
			h.expect(want, command(text), inFolder(dir+"/p", dir+"/p"))
		}
	}
}

func TestAGlobThatIsPastTheLimitStillLeavesOwnFilesAlone(t *testing.T) {
	names := []string{"policies/a.cedar"}
	for i := range 50 {
		names = append(names, "many/"+strings.Repeat("d", i+1)+"/a")
	}
	dir := folderWith(t, names...)
	h := newHarness(t, shellTool("shell: {argument: command}"))
	h.onDisk(dir, dir)

	h.expect(decide.OK, command("rm -r many/*/../*"), inFolder(dir, dir))
	h.expect(decide.RuleViolation, command("rm -r many/*/../*/../../*"), inFolder(dir, dir))
}

func TestAFileToolMayNotRemoveAFolderAboveTheRules(t *testing.T) {
	dir := folderWith(t, "w/policies/a.cedar", "files/a")
	for tool, want := range map[string]decide.Code{"create_directory": decide.OK, "delete_directory": decide.RuleViolation, "fs_rm": decide.RuleViolation} {
		for _, paths := range []string{"paths: [path]", ""} {
			h := newHarness(t, strings.Replace(oneTool("write", "{properties: {path: {type: string}}}", "confirm: false\n"+paths), "name: t", "name: "+tool, 1))
			// The server was given one folder, and runs in the workspace.
			h.onDisk(dir+"/w", dir+"/files", dir+"/w")
			named := func(c *decide.Call) { c.Tool = tool }
			h.expect(want, `{"path":"`+dir+`"}`, named)
			h.expect(decide.OK, `{"path":"policies/acme.md"}`, named)
			h.expect(decide.RuleViolation, `{"path":"policies/b.cedar"}`, named)
		}
	}
}

func TestAnotherNameForAPathIsJudgedToo(t *testing.T) {
	dir := folderWith(t, "real/.env", "real/a")
	// Two hard links are what a disk that ignores case looks like. On such a disk this fails, and is not needed.
	_ = os.Link(dir+"/real/.env", dir+"/real/.ENV")
	if err := os.Symlink("real", dir+"/p"); err != nil {
		t.Skip("needs symbolic links:", err)
	}
	h := newHarness(t, shellTool("shell: {argument: command}\n"+when(`context has part.name && (context.part.name == ".env" || context.part.outside)`)))
	h.onDisk(dir+"/w", dir+"/p")
	h.expect(decide.PolicyDenied, command("cat .ENV"), inFolder(dir+"/p", dir+"/p"))
	// The project lies behind a link, which does not put its files outside it.
	h.expect(decide.OK, command("cat a"), inFolder(dir+"/p", dir+"/p"))
}

func TestAPathFromTheHomeFolderIsJudgedAsPartOfTheProject(t *testing.T) {
	project := folderWith(t, "home/p/kept") + "/home/p"
	h := newHarness(t, shellTool("shell: {argument: command}\n"+when(`context has part.relative && context.part.relative == "kept"`)))
	h.onDisk(project, project)
	h.expect(decide.PolicyDenied, command("rm ~/p/kept"), inFolder(project, project))
	h.expect(decide.OK, command("rm ~/kept"), inFolder(project, project))
}
