package runtime_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/trace"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// asHook gives the harness a new engine on its store, as each process of a hook has.
func (h *harness) asHook(ws *workspace.Workspace, dir string) {
	h.Engine = runtime.New(ws, runtime.Options{
		Store: h, Backend: h, Audit: h, Now: h.clock, Started: func(*trace.Record) error { return nil },
		Disk: func(ws *workspace.Workspace, tool *workspace.Tool) decide.Disk { return ws.LocalDisk(tool, dir) },
	})
}

// authorize starts a detached call, and returns the function that ends it.
func (h *harness) authorize(c *decide.Call) (complete func(*runtime.ToolError)) {
	h.t.Helper()
	use := runtime.Detached{Key: "use", Calls: []*decide.Call{c}}
	if a := h.AuthorizeDetached(h.t.Context(), use)[0]; !a.Run {
		h.t.Fatalf("%s: got %s (%s)", c.Arguments, a.Code, a.Message)
	}
	return func(failure *runtime.ToolError) {
		if _, err := h.CompleteDetached(h.t.Context(), use, runtime.Reply{Result: []byte("{}")}, failure); err != nil {
			h.t.Fatal(err)
		}
	}
}

func TestADetachedCallsFactsComeFromThePartsThatWereJudged(t *testing.T) {
	dir := folderWith(t, "a.key")
	h := newHarness(t, shellTool(`shell: {argument: command}
remember: [{fact: moved, value: 'true', when: 'parts.exists(p, p.?name.orValue("") == "a.key")'}]
rules: [{check: '!has(facts.moved)'}]`))
	h.Workspace().Dir = t.TempDir()
	h.asHook(h.Workspace(), dir)
	complete := h.authorize(call("t", command("rm *.key"), inFolder(dir, dir)))
	if err := os.Remove(dir + "/a.key"); err != nil {
		t.Fatal(err)
	}
	complete(nil)
	h.expect(decide.RuleViolation, command("ls"))
}

func TestATicketHoldsNoMaskedKeyOfATotal(t *testing.T) {
	const pay = `{"account":"GB33BUKB2020"}`
	h := newHarness(t, oneTool("write", "{properties: {account: {type: string}}}",
		"confirm: false\nsensitive_fields: [account]\ntotals: {paid: {add: 1, key: args.account}}\n"+when("context.totals.paid > 1")))
	h.asHook(h.Workspace(), folderWith(t))
	h.commit = func(change runtime.Change) error {
		for _, put := range change.Writes {
			if strings.Contains(string(put.Value), "GB33") {
				t.Errorf("the state holds %s", put.Value)
			}
		}
		return h.store.Commit(context.Background(), change)
	}
	h.authorize(call("t", pay))(&runtime.ToolError{Reach: runtime.Refused})
	h.authorize(call("t", pay))(nil) // The refused call's amount was given back.
	h.expect(decide.PolicyDenied, pay)
}

func TestARecordSaysWhichRulesJudgedEachHalfOfADetachedCall(t *testing.T) {
	rules := func(n string) string {
		return oneTool("write", "{}", "confirm: false\ntotals: {sum: {add: "+n+", scope: user}}\nremember: [{fact: f, value: '"+n+"'}]")
	}
	h, dir, edited := newHarness(t, rules("1")), folderWith(t), workspacetest.Load(t, rules("2"))
	first := h.Workspace()
	h.asHook(first, dir)
	complete := h.authorize(call("t", "{}"))
	h.asHook(edited, dir)
	complete(nil)
	for ws, want := range map[*workspace.Workspace][2]bool{first: {true, false}, edited: {false, true}} {
		isCurrent := func(variable, name string) bool {
			return ws.Graph.IsCurrent(ws.Tools[0], graph.Entry{Variable: variable, Name: name}, h.lastRecord().Definitions)
		}
		if got := [2]bool{isCurrent(graph.Totals, "sum"), isCurrent(graph.Facts, "f")}; got != want {
			t.Errorf("the total and the fact count as current: %v, want %v", got, want)
		}
	}
}
