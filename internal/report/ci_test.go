package report

import (
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const activeText = "a <b>&amp;</b> ]]> 100% @team [x](http://example.com) `tick` 下周三\x1b[31m\r\n::error::forged ##[error]"

func ciSample() []Section {
	return []Section{
		{Name: "lint", Summary: "a | b ##[error]", Cases: []Case{
			{Name: "odd", Rule: "odd", Outcome: Failed, File: "contracts/a, b#1.yaml", Line: 3, Column: 7, Message: activeText, Fix: "do it"},
			{Name: "odd", Rule: "odd", Outcome: Warned, Message: "no place"},
			{Name: "fine", Outcome: Passed, File: "tests/a.yaml"},
		}},
		{Name: "test", Summary: "failed without a case"},
		{Name: "replay", Summary: "no input", OK: true, Skipped: true},
	}
}

// renderCI renders for a workspace in the folder agents/ of a repository.
func renderCI(t *testing.T, format string, sections []Section) string {
	t.Helper()
	top := t.TempDir()
	for _, name := range []string{".git", "agents"} {
		if err := os.Mkdir(filepath.Join(top, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := Render(NewPrinter(&out), format, filepath.Join(top, "agents"), View{Sections: func() []Section { return sections }}); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(out.String(), "\x1b\r") {
		t.Errorf("control characters got through: %q", out.String())
	}
	return out.String()
}

// sarifSchema is the OASIS schema, which go-sarif holds in a private constant.
// Its own Validate would check its structs, and not the bytes that were written.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	dir, err := exec.Command("go", "list", "-find", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	code, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.Split(string(code), "`")[1]))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("sarif.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestSARIFIsValidAgainstItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	for wantResults, sections := range map[int][]Section{3: ciSample(), 0: {{Name: "lint", OK: true}}} {
		written := []byte(renderCI(t, "sarif", sections))
		var value any
		var log sarif.Report
		if err := errors.Join(json.Unmarshal(written, &value), json.Unmarshal(written, &log)); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(value); err != nil {
			t.Error(err)
		}
		results := log.Runs[0].Results
		if len(results) != wantResults {
			t.Fatalf("got %d results, want %d", len(results), wantResults)
		}
		if wantResults > 0 {
			if uri := *results[0].Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != "agents/contracts/a,%20b%231.yaml" {
				t.Errorf("got the URI %s", uri)
			}
		}
	}
}

func TestJUnitCountsEveryFailedStepAndKeepsText(t *testing.T) {
	var got junitSuites
	if err := xml.Unmarshal([]byte(renderCI(t, "junit", ciSample())), &got); err != nil {
		t.Fatal(err)
	}
	if got.Tests != 5 || got.Failures != 2 || got.Suites[2].Skipped != 1 {
		t.Errorf("got %+v", got)
	}
	cases := got.Suites[0].Cases
	if !strings.HasPrefix(cases[0].Failure.Text, "a <b>&amp;</b> ]]> 100%") || cases[1].Name != "odd (2)" {
		t.Errorf("got %+v", cases)
	}
}

func TestAnnotationsCannotBeForged(t *testing.T) {
	want := "::error file=agents/contracts/a%2C b#1.yaml,line=3,col=7,title=dogwood lint%3A odd::" +
		"a <b>&amp;</b> ]]> 100%25 @team [x](http://example.com) `tick` 下周三\\x1b[31m\\r%0A::error::forged ## [error]%0Afix: do it" + `
::warning file=agents/dogwood.yaml,title=dogwood lint%3A odd::no place
::error file=agents/dogwood.yaml,title=dogwood test%3A test::failed without a case
FAIL lint: a | b ## [error]
FAIL test: failed without a case
skip replay: no input
`
	if got := renderCI(t, "github", ciSample()); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMarkdownKeepsTextInert(t *testing.T) {
	got := renderCI(t, "markdown", ciSample())
	for _, want := range []string{"## Dogwood: failed", "a `\\|` b", "a `<b>&amp;</b>` `]]>` 100% `@team` `[x](http://example.com)` `` `tick` ``"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	sections := []Section{{Name: "lint"}, {Name: "replay"}}
	for range 3000 {
		sections[0].Cases = append(sections[0].Cases, Case{Outcome: Warned, Message: strings.Repeat("长_ ", 300)})
	}
	sections[0].Cases = append(sections[0].Cases, Case{Outcome: Failed, Message: "the one error"})
	sections[1].Cases = []Case{{Outcome: Failed, Message: "the later step"}}
	got := renderCI(t, "markdown", sections)
	if len(got) > 65_536 || !strings.Contains(got, "the one error") || !strings.Contains(got, "the later step") || !strings.Contains(got, "more; run") {
		t.Errorf("got %d bytes, ending %s", len(got), got[len(got)-300:])
	}
}
