package replay_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// wire is a gateway's record of one call of the shop's wire, which saw some total.
func wire(ws *workspace.Workspace, session string, at, total int) string {
	definitions, _ := json.Marshal(ws.Graph.Definitions(ws.Versions("wire")[0]))
	return rows(fmt.Sprintf(`wire {} "trace_id":%q "timestamp":%d "totals":{"wired":%d} "workspace_digest":"d" "definitions":%s`, session, 2_000_000_000_000+at, total, definitions))
}

func TestTheFilesOfSeveralGatewaysAddUpUnlessTheyOverlap(t *testing.T) {
	then, today := workspacetest.Load(t, shop), workspacetest.Load(t, strings.Replace(shop, `add: "1"`, `add: "2"`, 1))
	first, second := wire(then, "a", 1, 1), wire(then, "b", 2, 2)
	if got := changes(t, today, replay.Options{}, write(t, second), write(t, first)); got != "1:newly_denied" {
		t.Errorf("two gateways: %q", got)
	}
	if got := changes(t, today, replay.Options{}, write(t, first), write(t, first)); got != "" {
		t.Errorf("one call in two files: %q", got)
	}
}

func TestAnEditedTotalIsNotRebuiltFromPartOfItsCalls(t *testing.T) {
	then := workspacetest.Load(t, shop)
	replayAfter(t, shop, write(t, wire(then, "a", 1, 3)), []edit{
		{"wired > 3", "wired > 2", "1:newly_denied"},
		{"scope: user", "scope: user, window: 1h", "1:inconclusive"},
	})
}

func TestWithoutAResultOnlyWhatRestsOnAnEditIsInconclusive(t *testing.T) {
	text := strings.Replace(shop, "value: result}", `value: '{"open": result.open}'}`, 1)
	then := workspacetest.Load(t, text)
	definitions, _ := json.Marshal(then.Graph.Definitions(then.Versions("look")[0]))
	path := write(t, rows(`look {"id":"a"} "code":"OK" "remembered":{"order":{"a":{"open":true}}} "definitions":`+string(definitions)+"\n"+`pay {"id":"a"}`))
	replayAfter(t, text, path, []edit{
		{"result.open}", `result.open, "due": result.due}`, ""},
		{"result.open}", "result.opened}", "2:inconclusive"},
		{"open: {type: boolean}", "open: {type: boolean, description: d}", ""},
		{"open: {type: boolean}", "open: {type: string}", "1:inconclusive 2:inconclusive"},
		{"type(result) == string", "type(result) != string", "1:inconclusive 2:inconclusive"},
	})
	// A line that does not say how it was checked was checked as the base does.
	stricter := workspacetest.Load(t, strings.Replace(text, "open: {type: boolean}", "open: {type: string}", 1))
	if result, err := replay.Compare(t.Context(), then, stricter, []string{write(t, rows(`look {"id":"a"}`))}); err != nil || result.Summary.Inconclusive != 1 {
		t.Errorf("%+v, %v", result, err)
	}
}
