package runtime_test

import (
	"context"
	"log/slog"
	"maps"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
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
		answer := h.expect(decide.OK, `{"pin":"A7654321"}`)
		if string(answer.Result) != c.wantResult || string(h.records[0].Result) != c.wantResult || string(answer.Content) != parts(c.wantContent) {
			t.Errorf("%s beside %q: got %s beside %s, recorded as %s", c.result, c.content, answer.Result, answer.Content, h.records[0].Result)
		}
	}
}

func TestTagsAreRecordedUnderTheCallsMasks(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {pin: {}}}", "sensitive_fields: [pin]\nrules: [{check: tags.pin == '77'}]"))
	h.expect(decide.OK, `{"pin":"E1234567"}`, func(c *decide.Call) {
		c.Tags = map[string]string{"pin": "77", "copy": "for E1234567", "card": "4111111111111111", "env": "prod"}
	})
	want := map[string]string{"pin": "***", "copy": "for ***", "card": "***", "env": "prod"}
	if got := h.records[0].ContextTags; !maps.Equal(got, want) {
		t.Errorf("recorded %v", got)
	}
}

func TestAFactWhoseKeyIsMaskedCannotBeMissed(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {card: {type: string}}}",
		"remember: [{fact: used, key: args.card, value: 'true'}]\nrules: [{check: '!(args.card in facts.used)', fix: Each once.}]"))
	for _, id := range []string{"plain", "4111111111111111"} {
		h.expect(decide.OK, `{"card":"`+id+`"}`)
		h.expect(decide.RuleViolation, `{"card":"`+id+`"}`)
	}
	if remembered := string(h.records[2].Remembered); strings.Contains(remembered, "4111") {
		t.Errorf("remembered %s", remembered)
	}
}

func TestWhatAnErrorsDetailHidesIsHiddenInItsText(t *testing.T) {
	h := newHarness(t, oneTool("read", "{}", "sensitive_fields: [pin]"))
	h.tool = failing(runtime.ToolError{Reach: runtime.Refused, Message: "E1234567 is locked", Detail: `{"pin":"E1234567"}`})
	if a := h.expect(decide.ToolFailed, `{}`); !strings.HasSuffix(a.Message, "It said: *** is locked") {
		t.Error(a.Message)
	}
}

func TestTheValueThatTheToolGetsIsHiddenToo(t *testing.T) {
	for arguments, recorded := range map[string]string{
		``: `{}`,
		`{"path":"/hr//jane.pdf","note":"/hr/jane.pdf"}`: `{"path":"***","note":"***"}`,
	} {
		h := newHarness(t, oneTool("read", "{properties: {note: {}, path: {type: string, default: /hr/jane.pdf}}}",
			"sensitive_fields: [path]\npaths: [path]\nremember: [{fact: all, value: args}]"))
		h.tool = answering(`"read /hr/jane.pdf"`)
		a := h.expect(decide.OK, arguments)
		if r := h.records[0]; string(a.Result) != `"read ***"` || string(r.Parameters) != recorded || strings.Contains(string(r.Remembered), "jane") {
			t.Errorf("%s: got %s, recorded as %s, and remembered %s", arguments, a.Result, r.Parameters, r.Remembered)
		}
	}
}

func TestAMisspeltSensitiveArgumentIsRecordedMasked(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {id_card: {}, note: {}, customer: {properties: {phone: {}}, additionalProperties: false}}}",
		"sensitive_fields: [id_card, customer.phone]"))
	for arguments, want := range map[string]string{
		`{"idcard":"E1234567","note":"E1234567"}`: `{"idcard":"***","note":"***"} idcard,note`,
		`{"custmer":{"phone":7}}`:                 `{"custmer":"***"} custmer`,
		`{"customer":{"phon":7}}`:                 `{"customer":{"phon":"***"}} customer.phon`,
		`{"phone":7}`:                             `{"phone":"***"} phone`,
		`{"params":[{"customer":{"phone":7}}]}`:   `{"params":[{"customer":{"phone":"***"}}]} params.0.customer.phone`,
		`{"nte":"plain"}`:                         `{"nte":"plain"} `,
	} {
		h.expect(decide.InvalidArguments, arguments)
		if r := h.lastRecord(); string(r.Parameters)+" "+strings.Join(r.Masked, ",") != want {
			t.Errorf("%s: recorded %s, with %v masked", arguments, r.Parameters, r.Masked)
		}
	}
}

func TestARefusalKeepsItsWordsAfterASensitiveName(t *testing.T) {
	const fix = "Give a pin: ask the doctor for it."
	h := newHarness(t, oneTool("read", "{properties: {pin: {}}}", "sensitive_fields: [pin, dob]\nrules: [{check: has(args.pin), fix: '"+fix+"'}]"))
	if got := h.expect(decide.RuleViolation, `{}`).Message; got != fix {
		t.Error(got)
	}
	if got := h.expect(decide.InvalidArguments, `{"dob":"1971"}`).Message; strings.Contains(got, "***") || strings.Contains(got, "1971") {
		t.Error(got)
	}
}

func TestATotalOfMaskedArgumentsIsNotRecorded(t *testing.T) {
	h := newHarness(t, oneTool("read", "{properties: {salary: {type: integer}, n: {type: integer}}}", `sensitive_fields: [salary]
output: {redact: [{pattern: '7777'}]}
totals: {paid: {add: args.salary}, sum: {add: args.n}, calls: {add: '1', key: args.salary}}
---
{name: other, version: 1, description: d, permission: read, input_schema: {}, totals: {paid: {add: '0'}}}`))
	for _, c := range [][3]string{{"t", `{"salary":9,"n":2}`, `{"calls":1,"sum":2}`}, {"t", `{"salary":9,"n":7777}`, `{"calls":2}`}, {"other", "", ""}} {
		if a := h.Run(t.Context(), call(c[0], c[1])); a.Code != decide.OK || string(h.lastRecord().Totals) != c[2] {
			t.Errorf("%v: %s, with the totals %s", c, a.Code, h.lastRecord().Totals)
		}
	}
}

func TestTheLogQuotesNoResult(t *testing.T) {
	for more, cause := range map[string]string{
		"output_schema: {additionalProperties: {type: integer}}": "output_schema",
		"error_when: result[result.private] == 1":                "error_when",
	} {
		var log strings.Builder
		h := newHarness(t, oneTool("read", "{}", more))
		h.tool = answering(`{"private":"private too"}`)
		runtime.New(h.Workspace(), runtime.Options{Store: h, Backend: h, Logger: slog.New(slog.NewTextHandler(&log, nil))}).Run(t.Context(), call("t", ""))
		if !strings.Contains(log.String(), cause) || strings.Contains(log.String(), "private") {
			t.Error(log.String())
		}
	}
}

func TestAStoredAnswerPassesTodaysMasks(t *testing.T) {
	h := newHarness(t, oneTool("read", "{}", ""))
	h.tool = func(context.Context, *runtime.Invocation) (runtime.Reply, error) {
		return runtime.Reply{Result: jsonvalue.Raw(`{"dob":"1980-01-31"}`), Content: jsonvalue.Raw(`[{"type":"text","text":"born 1980-01-31"}]`)}, nil
	}
	h.expect(decide.OK, "", withRequest("r"))
	h.SetWorkspace(workspacetest.Load(t, oneTool("read", "{}", "sensitive_fields: [dob]")))
	a := h.expect(decide.OK, "", withRequest("r"))
	if string(a.Result) != `{"dob":"***"}` || string(a.Content) != `[{"type":"text","text":"born ***"}]` || h.reached() != 1 {
		t.Errorf("got %s beside %s, after %d runs", a.Result, a.Content, h.reached())
	}
}
