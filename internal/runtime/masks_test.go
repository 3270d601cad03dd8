package runtime_test

import (
	"context"
	"maps"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
)

func TestWhatOnePartOfAReplyHidesIsHiddenInTheOther(t *testing.T) {
	for _, c := range []struct{ result, content, wantResult, wantContent string }{
		{`{"who":{"pin":"E1234567"}}`, `It is E1234567, for A7654321.`, `{"who":{"pin":"***"}}`, `It is ***, for ***.`},
		{`{"note":"E1234567 A7654321"}`, `pin: E1234567`, `{"note":"*** ***"}`, `pin: ***`},
		{`{"phone":"13812348000"}`, `{"phone":"13812348000"}`, `{"phone":"138****8000"}`, `{"phone":"138****8000"}`},
	} {
		parts := func(text string) string { return `[{"type":"text","text":` + string(jsonvalue.Quote(text)) + `}]` }
		h := newHarness(t, oneTool("read", "{properties: {pin: {}}}", "sensitive_fields: [pin, {field: phone, keep: [3, 4]}]\nrecord_results: true"))
		h.tool = func(context.Context, *runtime.Invocation) (runtime.Reply, error) {
			return runtime.Reply{Result: jsonvalue.Raw(c.result), Content: jsonvalue.Raw(parts(c.content))}, nil
		}
		answer := h.expect(runtime.OK, `{"pin":"A7654321"}`)
		if string(answer.Result) != c.wantResult || string(h.records[0].Result) != c.wantResult || string(answer.Content) != parts(c.wantContent) {
			t.Errorf("%s beside %q: got %s beside %s, recorded as %s", c.result, c.content, answer.Result, answer.Content, h.records[0].Result)
		}
	}
}

func TestTagsAreRecordedUnderTheCallsMasks(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {pin: {}}}", "sensitive_fields: [pin]\nrules: [{check: tags.pin == '77'}]"))
	h.expect(runtime.OK, `{"pin":"E1234567"}`, func(c *runtime.Call) {
		c.Tags = map[string]string{"pin": "77", "copy": "for E1234567", "card": "4111111111111111", "env": "prod"}
	})
	want := map[string]string{"pin": "***", "copy": "for ***", "card": "***", "env": "prod"}
	if got := h.records[0].ContextTags; !maps.Equal(got, want) {
		t.Errorf("recorded %v", got)
	}
}

func TestAFactWhoseKeyIsMaskedCannotBeMissed(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {id: {type: string}}}",
		"remember: [{fact: used, key: args.id, value: 'true'}]\nrules: [{check: '!(args.id in facts.used)', fix: Each once.}]"))
	for _, id := range []string{"plain", "4111111111111111"} {
		h.expect(runtime.OK, `{"id":"`+id+`"}`)
		h.expect(runtime.RuleViolation, `{"id":"`+id+`"}`)
	}
	if remembered := string(h.records[2].Remembered); strings.Contains(remembered, "4111") {
		t.Errorf("remembered %s", remembered)
	}
}

func TestWhatAnErrorsDetailHidesIsHiddenInItsText(t *testing.T) {
	h := newHarness(t, oneTool("read", "{}", "sensitive_fields: [pin]"))
	h.tool = failing(runtime.ToolError{Reach: runtime.Refused, Message: "E1234567 is locked", Detail: `{"pin":"E1234567"}`})
	if a := h.expect(runtime.ToolFailed, `{}`); !strings.HasSuffix(a.Message, "It said: *** is locked") {
		t.Error(a.Message)
	}
}
