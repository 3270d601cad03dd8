package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// importedList imports one of GitHub's tool lists, and returns the folder and each tool's schema.
func importedList(t *testing.T, date string) (string, map[string]map[string]any) {
	t.Helper()
	path, dir := testenv.Shared(t, "data/tools/github-mcp-server/tools-"+date+".json"), t.TempDir()
	if out, err := exec.Command("dogwood", "-C", dir, "import", "tools", path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var list struct {
		Tools []struct {
			Name        string
			InputSchema map[string]any
		}
	}
	data, _ := os.ReadFile(path)
	if json.Unmarshal(data, &list) != nil {
		_ = json.Unmarshal(data, &list.Tools)
	}
	schemas := map[string]map[string]any{}
	for _, tool := range list.Tools {
		schemas[tool.Name] = tool.InputSchema
	}
	return dir, schemas
}

func TestDiffFindsWhatAYearBrokeInGitHubsTools(t *testing.T) {
	base, was := importedList(t, "2025-08-19")
	head, is := importedList(t, "2026-08-20")
	out, _ := exec.Command("dogwood", "-C", head, "diff", base, "--format", "json").Output()
	var result struct {
		Changes []struct{ Tool, Severity, Kind, Message string }
	}
	if err := json.Unmarshal(out, &result); err != nil {
		t.Fatal(err)
	}
	breaking := map[string]bool{}
	for _, change := range result.Changes {
		if change.Severity == "breaking" {
			t.Log(change.Message)
			breaking[change.Tool] = true
		}
	}
	broken := 0
	for name, old := range was {
		before, _ := old["properties"].(map[string]any)
		after, _ := is[name]["properties"].(map[string]any)
		wasRequired, _ := old["required"].([]any)
		isRequired, _ := is[name]["required"].([]any)
		lost := slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(argument string) bool { return after[argument] == nil })
		if is[name] == nil || lost || slices.ContainsFunc(isRequired, func(argument any) bool { return !slices.Contains(wasRequired, argument) }) {
			if broken++; !breaking[name] {
				t.Errorf("%s broke, and is not reported", name)
			}
		} else if reflect.DeepEqual(old, is[name]) && breaking[name] {
			t.Errorf("%s has the same schema, and is called breaking", name)
		}
	}
	if broken != 15 {
		t.Errorf("%d tools broke, want 15", broken)
	}
}
