package report

import (
	"testing"

	"github.com/dogwood-cli/dogwood/internal/replay"
)

func TestAChangeInTheOutputStageSaysWhatCameOfTheResult(t *testing.T) {
	shown := replay.Outcome{Decision: "allow", Code: "OK", Policies: []string{"all"}}
	for want, after := range map[string]replay.Outcome{
		"from a result shown to a result withheld by own (OUTPUT_BLOCKED)": {Decision: "allow", Code: "OUTPUT_BLOCKED", ResultRule: "own"},
		"from a result shown to a result withheld (OUTPUT_INVALID)":        {Decision: "allow", Code: "OUTPUT_INVALID"},
		"from a result shown to no result (TOOL_FAILED)":                   {Decision: "allow", Code: "TOOL_FAILED"},
		"from allow by all to confirm by big":                              {Decision: "confirm", Code: "OK", Policies: []string{"big"}},
	} {
		if got := changeCause(&replay.Change{Change: replay.Changed, Before: shown, After: after}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
