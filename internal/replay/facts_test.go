package replay_test

import (
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/replay"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestFactsAreKeptForWhateverReadsThemLater(t *testing.T) {
	const rule = `rules: [{id: open, check: "facts.order[args.id].open"}]`
	calls := write(t, rows(open+"\nold {}\n"+`pay {"id":"a"} "result":{}`))
	for _, reader := range []string{
		rule,
		`derive: {open: {type: boolean, value: "facts.order[args.id].open"}}`,
		`result_rules: [{check: "facts.order[args.id].open"}]`,
	} {
		if got := changes(t, workspacetest.Load(t, strings.Replace(shop, rule, reader, 1)), replay.Options{}, calls); got != "" {
			t.Errorf("%s: %s", reader, got)
		}
	}

	byDefault := workspacetest.Load(t, "-- dogwood.yaml --\ndefault_contract: pay\n"+shop)
	if got := changes(t, byDefault, replay.Options{}, write(t, rows(open+"\n"+`unheard_of {"id":"a"}`))); got != "" {
		t.Errorf("the default contract: %s", got)
	}

	result, err := replay.Compare(t.Context(), workspacetest.Load(t, shop), workspacetest.Load(t, strings.Replace(shop, rule, "", 1)), []string{calls})
	if err != nil || len(result.Changes) > 0 {
		t.Errorf("a rule that only the base has: %+v, %v", result, err)
	}
}
