package runtime_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/runtime"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
)

const settingsFile = "DEBUG = True\nAPI_KEY = \"a1b2c3d4e5\"\n"

// fileHarness has a tool t that reads one file, and a tool write that replaces it.
func fileHarness(t *testing.T, more string) (*harness, *string) {
	file := settingsFile
	h := newHarness(t, oneTool("read", "{properties: {key: {}}}", "record_results: true\n"+more)+
		"-- contracts/write.yaml --\nname: write\nversion: 1\ndescription: d\npermission: write\nconfirm: false\ninput_schema: {properties: {text: {}}}\n")
	h.tool = func(_ context.Context, call *runtime.Invocation) (runtime.Reply, error) {
		if text, writes := call.Arguments["text"].(string); writes {
			file = text
			return runtime.Reply{Result: jsonvalue.Raw("{}")}, nil
		}
		return runtime.Reply{Result: jsonvalue.Quote(file)}, nil
	}
	return h, &file
}

func writeIn(h *harness, sessionID, text string) decide.Code {
	arguments := string(jsonvalue.Encode(jsonvalue.Object{"text": text}))
	return h.Run(h.t.Context(), call("write", arguments, func(c *decide.Call) { c.SessionID = sessionID })).Code
}

func TestWhatWasReadMaskedCannotBeWrittenBack(t *testing.T) {
	for name, test := range map[string]struct{ more, requestID string }{"run": {}, "cached": {more: "cache: 1m"}, "repeated": {requestID: "r1"}} {
		h, file := fileHarness(t, test.more)
		for _, id := range []string{"first", "second"} {
			read := h.expect(decide.OK, `{}`, func(c *decide.Call) { c.SessionID, c.RequestID = id, test.requestID })
			shown, _ := jsonvalue.Unquote(read.Result)
			if code := writeIn(h, id, strings.Replace(shown, "True", "False", 1)); code != decide.MaskedValue || *file != settingsFile || read.Message != output.MaskNotice {
				t.Errorf("%s, %s session: told %q; the write was %s and left %q", name, id, read.Message, code, *file)
			}
		}
		if bold, unseen := writeIn(h, "first", "***bold***"), writeIn(h, "third", `API_KEY = "***"`); bold != decide.OK || unseen != decide.OK {
			t.Errorf("%s: Markdown was %s, and stars that the session never saw %s", name, bold, unseen)
		}
	}
}

func TestAMaskInAnErrorCannotBeWrittenBack(t *testing.T) {
	h, _ := fileHarness(t, "error_when: result.startsWith('DEBUG')")
	failed := h.expect(decide.ToolFailed, `{}`, func(c *decide.Call) { c.SessionID = "s" })
	if code := writeIn(h, "s", `API_KEY = "***"`); code != decide.MaskedValue || !strings.Contains(failed.Message, output.MaskNotice) {
		t.Errorf("told %q; the write was %s", failed.Message, code)
	}
}

func TestTurningPatternsOffChangesOnlyWhatTheModelSees(t *testing.T) {
	h, _ := fileHarness(t, "output: {redact: []}\nremember: [{fact: file, value: result}]")
	read := h.expect(decide.OK, `{"key":"api_key=a1b2c3d4e5"}`)
	if shown, _ := jsonvalue.Unquote(read.Result); shown != settingsFile || read.Message != "" {
		t.Errorf("the model got %q and %q", shown, read.Message)
	}
	if record := fmt.Sprintf("%s %s %s", h.records[0].Parameters, h.records[0].Result, h.records[0].Remembered); strings.Count(record, output.Mask) != 3 || strings.Contains(record, "a1b2") {
		t.Errorf("the record holds %s", record)
	}
}

func TestAWithheldResultNamesTheFieldAndTheKeyword(t *testing.T) {
	for result, want := range map[string]string{
		`{"id":1,"items":[{"due":null}]}`:      "items[0].due fails type",
		`{"items":[]}`:                         "id fails required",
		`{"id":1,"by":{"E1234567":{"n":"x"}}}`: "by.*.n fails type",
		`{"id":1,"pin":{"E1234567":1}}`:        "pin fails additionalProperties",
	} {
		h := newHarness(t, oneTool("read", "{}", "sensitive_fields: [pin]\nmocks: [{result: "+result+"}]\n"+
			"output_schema: {required: [id], properties: {by: {additionalProperties: {properties: {n: {type: integer}}}}, pin: {additionalProperties: false}, items: {items: {properties: {due: {type: string}}}}}}"))
		h.expect(decide.OutputInvalid, `{}`)
		for _, text := range []string{h.log.String(), h.records[0].Message} {
			if !strings.Contains(text, want) || strings.Contains(text, "E123") {
				t.Errorf("%s: got %s", result, text)
			}
		}
	}
}
