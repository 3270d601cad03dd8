package traces

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const strangeCall = `{"role":"assistant","content":[{"kind":"x","tool_invocation":{"id":"v","name":"g"}}]}`

func TestCallsThatAreNotReadAreCounted(t *testing.T) {
	said := func(rest string) string { return `{"messages":[{"role":"assistant",` + rest + `}]}` }
	span := func(id, attributes string) string {
		return fmt.Sprintf(`{"trace_id":"t","span_id":%q,"attributes":{%s}}`, id, attributes)
	}
	for name, c := range map[string]struct {
		input string
		want  int
	}{
		"a part of no known format": {array(strangeCall), 1},
		"under an unknown key":      {`{"log":{"steps":` + array(strangeCall) + `}}`, 1},
		"tags in the text":          {said(`"content":"<tool_call>{}</tool_call>"`), 1},
		"beside a call":             {said(`"content":[{"type":"tool_use","id":"1","name":"g"},{"type":"server_tool_use","id":"2","name":"g"}]`), 1},
		"Responses":                 {`{"output":[` + item(1) + `,{"type":"local_shell_call","call_id":"2"},{"type":"web_search_call","id":"3","status":"completed"}]}`, 2},
		"a model's span":            {modelSpan("1", "output", strangeCall), 1},
		"two spans of one call":     {modelSpan("1", "output", strangeCall) + modelSpan("2", "output", strangeCall), 1},

		"a call that its own span gives": {modelSpan("1", "output", strangeCall) + span("2", `"gen_ai.tool.name":"g","gen_ai.tool.call.id":"v","tool_arguments":{}`), 0},
		"a call spelt twice": {`[{"type":"ai","content":[{"type":"tool_use","id":"1","name":"g"}],"tool_calls":[{"id":"1","name":"g"}],` +
			`"additional_kwargs":{"function_call":{"name":"g"}}}]`, 0},
		"a summary of the calls": {`{"messages":` + oneCall + `,"tool_calls":[{"id":"1","name":"a"}]}`, 0},
		"a forced choice":        {`{"messages":` + oneCall + `,"functions":[],"function_call":{"name":"g"}}`, 0},
		"a tool's own data":      {array(ask("1", "a", "{}"), `{"role":"tool","tool_call_id":"1","content":[{"toolUse":{"name":"g"}}]}`), 0},
		"no calls":               {said(`"content":"","tool_calls":[],"function_call":null`), 0},
	} {
		var want []string
		if c.want > 0 {
			want = []string{fmt.Sprintf("in.json: left out calls in a form that is not read: %d, the first ending on line 2", c.want)}
		}
		_, summary, err := importTraces(t, Options{}, "in.json", oneCall+"\n"+c.input)
		if err != nil || !slices.Equal(summary.Warnings, want) {
			t.Errorf("%s: got %q, %v, want %q", name, summary.Warnings, err, want)
		}
	}
}

func TestAnImportOfUnreadCallsAloneSaysSo(t *testing.T) {
	_, _, err := importTraces(t, Options{}, "in.json", strangeCall)
	if want := "found tool calls only in a form that is not read"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
