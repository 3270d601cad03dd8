package traces

import (
	"fmt"
	"testing"
)

func TestASpansCallerIsItsNearestAncestors(t *testing.T) {
	node := func(id, parent, attributes string) string {
		return fmt.Sprintf(`{"trace_id":"t","span_id":%q,"parent_span_id":%q,"name":"x","attributes":{%s}}`, id, parent, attributes)
	}
	agent := func(id, parent string) string {
		return node(id, parent, fmt.Sprintf(`"session.id":"s%s","user.id":"u%[1]s","gen_ai.agent.name":"a%[1]s"`, id))
	}
	const tool = `"gen_ai.tool.name":"a"`
	linked := func(link string) string {
		return array(agent("1", ""), agent("0102030405060708", ""), `{"trace_id":"t","span_id":"9",`+link+`,"attributes":{`+tool+`}}`)
	}
	second, long := caller{"s2", "u2", "a2"}, caller{"s0102030405060708", "u0102030405060708", "a0102030405060708"}
	for name, c := range map[string]struct {
		input string
		want  caller
	}{
		"one of two agents":     {array(agent("1", ""), agent("2", ""), node("9", "2", tool)), second},
		"through a plain span":  {array(node("9", "3", tool), node("3", "2", ""), agent("1", ""), agent("2", "1")), second},
		"each part by itself":   {array(agent("1", ""), node("2", "1", `"gen_ai.agent.name":"sub"`), node("9", "2", tool+`,"user.id":"own"`)), caller{"s1", "own", "sub"}},
		"a trace that agrees":   {array(agent("2", ""), node("9", "lost", tool)), second},
		"a trace that does not": {array(agent("1", ""), agent("2", ""), node("9", "lost", tool)), caller{session: "t"}},
		"a cycle":               {array(agent("1", ""), agent("2", "9"), node("9", "2", tool)), second},
		"a model's request": {array(agent("1", ""), agent("2", ""),
			node("9", "2", `"gen_ai.output.messages":`+array(ask("1", "a", "{}")))), second},
		"OTLP in base64":   {linked(`"parentSpanId":"AQIDBAUGBwg="`), long},
		"Python's console": {linked(`"parent_id":"0x0102030405060708"`), long},
		"Jaeger":           {linked(`"references":[{"refType":"FOLLOWS_FROM","spanID":"1"},{"refType":"CHILD_OF","spanID":"0102030405060708"}]`), long},
	} {
		r := mustImport(t, c.input)[0]
		if got := (caller{r.SessionID, r.UserID, r.AgentID}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
