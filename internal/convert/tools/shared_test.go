package tools

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// sourceTools finds the tools of a real list in the plainest way, and maps each name to its definition.
func sourceTools(tb testing.TB, text []byte) map[string]jsonvalue.Object {
	tb.Helper()
	value, err := jsonvalue.Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	if object, ok := value.(jsonvalue.Object); ok {
		value = object["tools"]
	}
	tools := map[string]jsonvalue.Object{}
	for _, item := range value.([]any) {
		tool := item.(jsonvalue.Object)
		if function, ok := tool["function"].(jsonvalue.Object); ok {
			tool = function
		}
		tools[tool["name"].(string)] = tool
	}
	return tools
}

func importAndLoad(tb testing.TB, dir string, text []byte, options Options) (*workspace.Workspace, *Report) {
	tb.Helper()
	_, report := runImport(tb, dir, string(text), options)
	ws, problems := workspace.Load(dir, nil)
	if problems.HasErrors() || report.Summary[StatusSkipped] > 0 {
		tb.Fatalf("%v\n%+v", problems, report)
	}
	return ws, report
}

func checkAgainstSource(tb testing.TB, ws *workspace.Workspace, text []byte) {
	tb.Helper()
	for name, want := range sourceTools(tb, text) {
		if len(ws.Versions(name)) != 1 {
			tb.Fatalf("%s has %d contracts", name, len(ws.Versions(name)))
		}
		own := ws.Versions(name)[0].Own
		annotations, _ := want["annotations"].(jsonvalue.Object)
		input := want["inputSchema"]
		for _, key := range []string{"input_schema", "parameters"} {
			if want[key] != nil {
				input = want[key]
			}
		}
		if object, _ := input.(jsonvalue.Object); len(object) <= 1 {
			object["additionalProperties"] = true
		}
		if !jsonvalue.Equal(own.Get("input_schema").Value(), input) || !jsonvalue.Equal(own.Get("output_schema").Value(), want["outputSchema"]) ||
			strings.TrimSpace(own.Get("description").Text) != strings.TrimSpace(want["description"].(string)) ||
			(own.Get("permission").Text == "read") != (annotations["readOnlyHint"] == true) {
			tb.Errorf("%s became %s", name, own.JSON())
		}
	}
}

func TestRealToolListsBecomeContractsThatLoad(t *testing.T) {
	for _, file := range append(testenv.SharedFiles(t, "data/tools/*/*.json"), testenv.Shared(t, "data/traces/tau-bench/airline/tools.json")) {
		text := testenv.ReadFile(t, file)
		ws, _ := importAndLoad(t, t.TempDir(), text, Options{})
		want := bytes.Count(text, []byte(`"operationId"`))
		if want == 0 {
			want = len(sourceTools(t, text))
			checkAgainstSource(t, ws, text)
		}
		if len(ws.Tools) != want {
			t.Errorf("%s: %d contracts, want %d", file, len(ws.Tools), want)
		}
	}
}

func TestBFCLBecomesContractsThatLoad(t *testing.T) {
	text, names := testenv.ReadFile(t, testenv.Shared(t, "data/bfcl/BFCL_v4_multiple.json")), map[string]bool{}
	for line := range bytes.Lines(text) {
		var question struct{ Function []struct{ Name string } }
		if err := json.Unmarshal(line, &question); err != nil {
			t.Fatal(err)
		}
		for _, function := range question.Function {
			names[function.Name] = true
		}
	}
	if ws, _ := importAndLoad(t, t.TempDir(), text, Options{}); !slices.Equal(ws.Names(), jsonvalue.Keys(names)) {
		t.Errorf("%d contracts for %d names", len(ws.Tools), len(names))
	}
}

func TestAYearOfGitHubUpdates(t *testing.T) {
	dir, seen := t.TempDir(), map[string]bool{}
	for _, file := range testenv.SharedFiles(t, "data/tools/github-mcp-server/*.json") {
		text, before := testenv.ReadFile(t, file), len(seen)
		ws, report := importAndLoad(t, dir, text, Options{Update: true})
		checkAgainstSource(t, ws, text)
		now := sourceTools(t, text)
		for name := range now {
			seen[name] = true
		}
		if report.Summary[StatusAdded] != len(seen)-before || report.Summary[StatusRemoved] != len(seen)-len(now) {
			t.Errorf("%s: %v, with %d tools so far and %d now", file, report.Summary, len(seen), len(now))
		}
	}
}
