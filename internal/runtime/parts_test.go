package runtime_test

import (
	"os"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

const fileSchema = "{properties: {path: {type: string}}}"

func linkIn(t *testing.T, dir, name, target string) {
	if err := os.Symlink(target, dir+"/"+name); err != nil {
		t.Skip("needs symbolic links:", err)
	}
}

func TestALinkBringsTheLabelsOfBothItsPaths(t *testing.T) {
	dir := folderWith(t, "secret", "asked")
	linkIn(t, dir, "plain", "secret")
	linkIn(t, dir, "secret-too", "asked")
	for _, name := range []string{"plain", "secret-too"} {
		h := newHarness(t, oneTool("read", fileSchema, `paths: [path]
confirm: args.path.endsWith("asked")
labels: [{name: private, when: 'parts.exists(p, p.name.startsWith("secret"))'}]
`+when(`principal.labels.contains("private")`)))
		h.onDisk(t.TempDir(), dir)
		arguments := `{"path":"` + name + `"}`
		if name == "secret-too" {
			h.approve(h.expect(decide.ConfirmationRequired, arguments).ApprovalID)
		}
		h.expect(decide.OK, arguments)
		if a := h.Run(t.Context(), call("t", `{"path":"other"}`)); a.Code != decide.PolicyDenied {
			t.Errorf("after %s, the next call got %s", name, a.Code)
		}
	}
}

func TestAnApprovalCoversOneFolder(t *testing.T) {
	h := newHarness(t, oneTool("exec", "{properties: {command: {type: string}}}", "shell: {argument: command}"))
	remove := command("rm -r data")
	h.approve(h.expect(decide.ConfirmationRequired, remove, inFolder("/p/scratch", "/p")).ApprovalID)
	h.expect(decide.ConfirmationRequired, remove, inFolder("/p/live", "/p"))
	h.expect(decide.OK, remove, inFolder("/p/scratch", "/p"))
}

func TestAskOpensAnApprovalForAnOpaqueCommand(t *testing.T) {
	h := newHarness(t, shellTool("shell: {argument: command}"))
	if a := h.Ask(t.Context(), call("t", command("ls | sh"))); a == nil || a.Code != decide.ConfirmationRequired {
		t.Errorf("got %+v", a)
	}
}

func TestAMaskedPathIsNotRecordedAsWhereItLeads(t *testing.T) {
	dir := folderWith(t, "diagnosis")
	linkIn(t, dir, "x", "diagnosis")
	h := newHarness(t, oneTool("read", fileSchema, "paths: [path]\nsensitive_fields: [path]"))
	h.onDisk(t.TempDir(), dir)
	if h.expect(decide.OK, `{"path":"./x"}`); h.lastRecord().RealPaths != nil {
		t.Errorf("the record has %v", h.lastRecord().RealPaths)
	}
}

func TestToolsUnderTheDefaultContractHaveTheirOwnRequestIDs(t *testing.T) {
	h := newHarness(t, "-- dogwood.yaml --\ndefault_contract: t\n"+oneTool("write", "{}", "confirm: false"))
	for _, tool := range []string{"one", "two", "one"} {
		if a := h.Run(t.Context(), call(tool, "{}", withRequest("r"))); a.Code != decide.OK {
			t.Errorf("%s got %s", tool, a.Code)
		}
	}
	if h.reached() != 2 {
		t.Errorf("%d calls ran", h.reached())
	}
}

func TestAPolicyThatOnlyTestsForAPartSeesIt(t *testing.T) {
	h := newHarness(t, oneTool("read", fileSchema, "paths: [path]\n"+when("context has part")))
	h.expect(decide.OK, "")
	if a := h.expect(decide.PolicyDenied, `{"path":"a"}`); !strings.Contains(a.Message, "the path a") {
		t.Error(a.Message)
	}
}
