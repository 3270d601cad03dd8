package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func TestManualReadmeShowsRealOutput(t *testing.T) {
	n, readme := newNewcomer(t), readManualPage(t, "README.md")
	if err := copyExamples(testenv.Root(t), filepath.Join(n.dir, "examples")); err != nil {
		t.Fatal(err)
	}
	shown := slices.DeleteFunc(readme.Blocks, func(block manualBlock) bool { return block.Language != "text" })
	edit := regexp.MustCompile("`(examples/\\S+)`\\s+from\\s+`(\\S+)`\\s+to\\s+`(\\S+)`").FindStringSubmatch(readme.Prose)
	if len(shown) != 2 || edit == nil {
		t.Fatal("want the output of check, an edit to make, and the output after it")
	}
	if got := runIn(t, n.dir, 0, "-C", "examples", "check"); got != shown[0].Text {
		t.Errorf("check prints\n%sand the README shows\n%s", got, shown[0].Text)
	}
	n.replace(edit[1], edit[2], edit[3])
	n.run("dogwood -C examples check   # exit 1", shown[1].Text)
}

var settingsKey = regexp.MustCompile(`^(version|check|lint|vars|agents|rollouts|upstreams|limits|server|auth|audit|state|telemetry|models|approvals):`)

// loadShown loads a block that is a whole file, and says what kind it is. Policies name tools
// that their page does not show, so only what needs no tool is checked.
func loadShown(t *testing.T, block manualBlock) (kind string, problems source.Diagnostics) {
	has := func(key string) bool { return strings.Contains("\n"+block.Text, "\n"+key+":") }
	switch {
	case savedAs.MatchString(block.Text): // A newcomer's job uses it.
	case block.Language == "cedar":
		_, problems = workspacetest.Try("-- policies/shown.cedar --\n" + block.Text)
		return "policies", slices.DeleteFunc(problems, func(d source.Diagnostic) bool {
			return d.Rule == "policy-unknown-tool" || d.Rule == "policy-unknown-group" || d.Rule == "policy-unknown-attribute"
		})
	case block.Language != "yaml":
	case has("name") && has("input_schema"):
		// A contract may read a fact that another tool remembers.
		_, problems = workspacetest.Try("-- contracts/shown.yaml --\n" + block.Text + `-- contracts/other.yaml --
{name: other, version: 1, description: Other., permission: read, input_schema: {type: object}, remember: [{fact: order, key: result.id, value: result}]}`)
		return "contract", problems
	case settingsKey.MatchString(block.Text):
		_, problems = settings.Load(workspacetest.Files("-- dogwood.yaml --\n"+block.Text), nil)
		return "settings", problems
	case has("tests"):
		dir := filepath.Join(t.TempDir(), "examples")
		if err := copyExamples(testenv.Root(t), dir); err != nil {
			t.Fatal(err)
		}
		runIn(t, writeWorkspace(t, dir, "tests/shown.yaml", block.Text), 0, "test", "tests/shown.yaml")
		return "tests", nil
	}
	return "", nil
}

func TestManualFilesLoad(t *testing.T) {
	seen := map[string]bool{}
	for _, page := range readManual(t) {
		for _, block := range page.Blocks {
			kind, problems := loadShown(t, block)
			if seen[kind] = true; problems.HasErrors() {
				t.Errorf("%s: %v, in\n%s", page.Path, problems.Err(), block.Text)
			}
		}
	}
	if !seen["contract"] || !seen["policies"] || !seen["settings"] || !seen["tests"] {
		t.Errorf("found only %v", seen)
	}
}
