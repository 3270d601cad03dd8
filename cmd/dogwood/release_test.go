package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func readRepositoryYAML(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), path))
	if err == nil {
		err = yaml.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

type compositeAction struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []map[string]any }
}

func TestReleaseFilesPassTheirLinters(t *testing.T) {
	t.Parallel()
	// actionlint reads the steps of workflows only, so the action's are put in one.
	var action compositeAction
	readRepositoryYAML(t, "action.yml", &action)
	inputs := map[string]any{}
	for name := range action.Inputs {
		inputs[name] = map[string]string{"type": "string"}
	}
	workflow, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": inputs}},
		"jobs": map[string]any{"action": map[string]any{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	steps := filepath.Join(writeWorkspace(t, t.TempDir(), "steps.yml", string(workflow)), "steps.yml")
	for _, line := range [][]string{
		{"actionlint", ".github/workflows/ci.yml", ".github/workflows/release.yml", steps},
		{"goreleaser", "check"},
	} {
		cmd := exec.Command(testenv.Program(t, line[0]), line[1:]...)
		cmd.Dir = testenv.Root(t)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", line[0], err, out)
		}
	}
}

func TestReleaseActionChecksAndTakesInputsAsText(t *testing.T) {
	var action compositeAction
	readRepositoryYAML(t, "action.yml", &action)
	var script string
	for _, step := range action.Runs.Steps {
		run, _ := step["run"].(string)
		if strings.Contains(run, "${{") {
			t.Errorf("an expression becomes shell text in\n%s", run)
		}
		if step["id"] == "check" {
			script = run
		}
	}
	const odd = `my "rules" $(touch ran)`
	n := newNewcomer(t)
	n.env = append(n.env, "ODD="+odd)
	n.run(`dogwood init "$ODD" && git init -q -b main && git add . && git commit -qm rules`, "")
	n.run(`mkdir dogwood-bin && ln -s "$(command -v dogwood)" dogwood-bin/dogwood`, "")
	n.replace(odd+"/policies/invoices.cedar", "> 500", ">= 501")
	for _, c := range []struct {
		input, log, summary string
		exit                int
	}{
		{"BASE=", "", "passed", 0},
		{"BASE=main", "::error ", "credit-cap", 1},
		{"BASE=" + odd + ";", "git has no commit " + odd, "", 2},
		{"CONFIG=" + odd + "/dogwood.yaml\n", "", "passed", 0},
		{"CONFIG=" + odd + "/dogwood.yaml\nabsent.yaml\n", "absent.yaml", "", 2},
		{"STRICT=yes", "--strict", "", 2},
	} {
		summary := filepath.Join(t.TempDir(), "summary")
		cmd := exec.Command(testenv.Program(t, "bash"), "-eo", "pipefail", "-c", script)
		cmd.Dir, cmd.Env = n.dir, slices.Concat(n.env, []string{
			"RUNNER_TEMP=" + n.dir, "GITHUB_STEP_SUMMARY=" + summary,
			"DIRECTORY=" + odd, "BASE=", "CONFIG=", "STRICT=true", "PROVE=false", "ALLOW_INCONCLUSIVE=false", c.input,
		})
		log, _ := cmd.CombinedOutput()
		written, _ := os.ReadFile(summary)
		if cmd.ProcessState.ExitCode() != c.exit || !strings.Contains(string(log), c.log) || !strings.Contains(string(written), c.summary) {
			t.Errorf("%s: got %v, the log\n%s\nand the summary\n%s", c.input, cmd.ProcessState, log, written)
		}
	}
	n.run("test ! -e ran", "")
}

func TestReleaseHooksFailABrokenWorkspace(t *testing.T) {
	var hooks []struct{ Entry string }
	readRepositoryYAML(t, ".pre-commit-hooks.yaml", &hooks)
	n := newNewcomer(t)
	n.run("dogwood init rules", "")
	n.replace("rules/policies/invoices.cedar", "> 500", "> 5000")
	if len(hooks) == 0 {
		t.Fatal("there is no hook")
	}
	for _, hook := range hooks {
		n.run(hook.Entry+" --directory=rules   # exit 1", "check failed: test\n")
	}
}
