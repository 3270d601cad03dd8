package tools

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/yamledit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

type tree map[string]string

func (files tree) write(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range files {
		if err := source.CreateFile(filepath.Join(dir, name), []byte(text)); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

func readTree(tb testing.TB, dir string) tree {
	tb.Helper()
	files := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, info fs.DirEntry, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return files
}

// runImport returns a line for each tool: its name, status, file and version.
func runImport(tb testing.TB, dir, tools string, options Options) (string, *Report) {
	tb.Helper()
	report, err := Import(dir, readTools(tb, tools), options)
	if err != nil {
		tb.Fatal(err)
	}
	var lines []string
	for _, o := range report.Tools {
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(o.Tool, o.Status, o.File, o.Version)))
	}
	return strings.Join(lines, "\n"), report
}

func TestNamesNeverLeaveContractsOrShareAFile(t *testing.T) {
	names := []string{"../../evil", "/etc/passwd", `..\up`, "a/b", "a_b", "A_B", "a:b", ".", "..", ".hidden", "CON", "nul.x", "rules", "查询", "a\nb",
		strings.Repeat("长", 200), strings.Repeat("长", 201)}
	taken, seen := fileNames{"contracts/rules.yaml": true}, map[string]bool{"contracts/rules.yaml": true}
	for _, name := range names {
		file := taken.choose("contracts", name, ".yaml")
		base := path.Base(file)
		if path.Dir(file) != "contracts" || seen[strings.ToLower(file)] || len(base) > 255 || base[0] == '.' ||
			strings.ContainsAny(base, "\\:\n") || base == "CON.yaml" || base == "nul.x.yaml" {
			t.Errorf("%q became %q", name, file)
		}
		seen[strings.ToLower(file)] = true
	}
}

const ownContracts = `# Rules for all.
match: {tools: ["*"]}
timeout: 5s
---
# Ours, reviewed.
name: a
version: 1.2   # bumped by hand
description: Old words.
permission: exec
inputSchema:
  type: object
  properties:
    # The amount.
    z: {type: number, x-unit: cents}
    old: {type: string}
confirm: true  # always
---
{name: gone, version: 1, description: G., permission: read, input_schema: {type: object}}
`

const newTools = `[{"name":"a","description":"Does a.","inputSchema":{"type":"object","properties":{"z":{"type":"number"},"new":{"type":"string"}}}},
{"name":"own","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]`

func TestImportOverwritesNothing(t *testing.T) {
	before := tree{"contracts/team/all.yml": ownContracts, "contracts/Own.yaml": "# Notes only.\n"}
	dir := before.write(t)
	got, _ := runImport(t, dir, newTools, Options{})
	if want := "a differs contracts/team/all.yml 1.2.0\nown added contracts/own-2.yaml 1.0.0"; got != want {
		t.Errorf("got\n%s", got)
	}
	before["contracts/own-2.yaml"] = "name: own\nversion: 1.0.0\ndescription: \"\"\npermission: read\nmax_timeout: 10m\noutput: {max_tokens: 25000}\n" +
		"input_schema:\n  type: object\n  additionalProperties: true\nmcp: {annotations: {readOnlyHint: true}}\nx-imported: true\n"
	if after := readTree(t, dir); !maps.Equal(after, before) {
		t.Errorf("got %q", after)
	}
}

func TestUpdateKeepsWhatTheUserWrote(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		dir := tree{"contracts/team/all.yml": strings.ReplaceAll(ownContracts, "\n", end)}.write(t)
		got, _ := runImport(t, dir, newTools, Options{Update: true})
		if want := "a updated contracts/team/all.yml 1.2.0\nown added contracts/own.yaml 1.0.0\ngone removed contracts/team/all.yml 1.0.0"; got != want {
			t.Errorf("got\n%s", got)
		}
		want := strings.NewReplacer("Old words.", "Does a.", "old: {", "new: {", "\n", end).Replace(ownContracts)
		if got := readTree(t, dir)["contracts/team/all.yml"]; got != want {
			t.Errorf("got\n%s", got)
		}
		if _, again := runImport(t, dir, newTools, Options{Update: true}); again.Summary[StatusUnchanged] != 2 {
			t.Errorf("a second update gave %+v", again)
		}
	}
}

func TestUpdateOfAPublishedVersionMakesANewOne(t *testing.T) {
	dir := tree{"contracts/team/all.yml": ownContracts, "dogwood.lock": "published: {a@1.2.0: sha256:00}"}.write(t)
	options := Options{Update: true}
	if got, _ := runImport(t, dir, newTools, options); !strings.HasPrefix(got, "a new_version contracts/team/a.v2.0.0.yml 2.0.0\n") {
		t.Fatalf("got\n%s", got)
	}
	files := readTree(t, dir)
	want := strings.NewReplacer("Old words.", "Does a.", "old: {", "new: {", "version: 1.2   # bumped by hand", "# bumped by hand\nversion: 2.0.0").
		Replace(strings.Split(ownContracts, "---\n")[1])
	if files["contracts/team/all.yml"] != ownContracts || files["contracts/team/a.v2.0.0.yml"] != want {
		t.Errorf("got %q", files)
	}
	if got, _ := runImport(t, dir, newTools, options); !strings.HasPrefix(got, "a unchanged contracts/team/a.v2.0.0.yml") {
		t.Errorf("a second update gave\n%s", got)
	}
}

func TestTheMajorVersionStaysOnlyWhenOldCallsStayValid(t *testing.T) {
	old := parse(t, `{input_schema: {properties: {description: {type: string}}}}`)
	for schema, want := range map[string]string{
		`{properties: {description: {type: string, description: New.}}}`:    "1.2.4",
		`{properties: {description: {type: string}, b: {}}}`:                "1.3.0",
		`{properties: {description: {type: string}, b: {}}, required: [b]}`: "2.0.0",
		`{properties: {description: {type: string, maxLength: 3}}}`:         "2.0.0",
		`{properties: {}}`: "2.0.0",
		`{properties: {description: {type: string}}}, output_schema: {a: 1}`: "2.0.0",
	} {
		if got := nextVersion(contract.Version{Major: 1, Minor: 2, Patch: 3}, old, parse(t, "{input_schema: "+schema+"}")); got.String() != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}

func TestUpdateOfAJSONContract(t *testing.T) {
	dir := tree{"contracts/a.json": `{"name":"a","version":1,"description":"Old.","permission":"read","input_schema":{},"x-team":"t"}`}.write(t)
	runImport(t, dir, mcpTool, Options{Update: true})
	got, err := jsonvalue.Parse([]byte(readTree(t, dir)["contracts/a.json"]))
	want := parse(t, `{name: a, version: 1, description: Does a., permission: read, x-team: t, input_schema: `+schemaA+`}`)
	if err != nil || !jsonvalue.Equal(got, want.Value()) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTwoUpstreamsKeepApart(t *testing.T) {
	dir := t.TempDir()
	runImport(t, dir, newTools, Options{Upstream: "one"})
	if got, _ := runImport(t, dir, mcpTool, Options{Upstream: "two", Update: true}); got != "a skipped contracts/a.yaml 1.0.0" {
		t.Errorf("a clash gave\n%s", got)
	}
	if got, _ := runImport(t, dir, mcpTool, Options{Upstream: "two", Prefix: "two_", Update: true}); got != "two_a added contracts/two_a.yaml 1.0.0" {
		t.Errorf("a prefix gave\n%s", got)
	}
	if got := readTree(t, dir)["contracts/two_a.yaml"]; !strings.Contains(got, "upstream: {name: two, tool: a}\n") {
		t.Errorf("got\n%s", got)
	}
	got, report := runImport(t, dir, `{"tools":[{"name":"own","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":false}}]}`, Options{Update: true})
	if got != "own updated contracts/own.yaml 1.0.0\na removed contracts/a.yaml 1.0.0" || !strings.Contains(report.Warnings[0], "does not say that it is read-only") ||
		!strings.Contains(readTree(t, dir)["contracts/own.yaml"], "permission: write") {
		t.Errorf("got\n%s\n%q", got, report.Warnings)
	}
}

func TestAnUnreadableContractStopsTheImport(t *testing.T) {
	before := tree{"contracts/a.yaml": "name: [a\n"}
	dir := before.write(t)
	if _, err := Import(dir, readTools(t, newTools), Options{}); err == nil || !maps.Equal(readTree(t, dir), before) {
		t.Errorf("got %v and %q", err, readTree(t, dir))
	}
}

func TestAddUpstreamKeepsTheSettings(t *testing.T) {
	const item = "- {name: files, mcp: {command: [server, \"-y\"]}}\n"
	for before, want := range map[string]string{
		"":                                    "version: 1\nupstreams:\n  " + item,
		"# Ours.\nvars: {a: 1} # x":           "# Ours.\nvars: {a: 1} # x\nupstreams:\n  " + item,
		"# Only a comment.\n":                 "# Only a comment.\nupstreams:\n  " + item,
		"---\nupstreams: [] # none\nx-a: 1\n": "---\n# none\nupstreams:\n  " + item + "x-a: 1\n",
		"upstreams:\n- name: a # first\n  http: {url: u}\n\n# Vars.\nvars: {}\n": "upstreams:\n- name: a # first\n  http: {url: u}\n" + item + "\n# Vars.\nvars: {}\n",
	} {
		dir := t.TempDir()
		if before != "" {
			dir = tree{"dogwood.yaml": before}.write(t)
		}
		notice, err := AddUpstream(dir, "files", &settings.MCPUpstream{Command: []string{"server", "-y"}})
		if got := readTree(t, dir)["dogwood.yaml"]; err != nil || !notice.Added || got != want {
			t.Errorf("%q became\n%s\n%v", before, got, err)
		}
	}
	dir := t.TempDir()
	notice, err := AddUpstream(dir, "a", &settings.MCPUpstream{URL: "https://example.com/mcp?key=s3cret"})
	if err != nil || notice.Added || strings.Contains(notice.YAML, "s3cret") || len(readTree(t, dir)) > 0 {
		t.Errorf("a URL with a key gave %+v, %v", notice, err)
	}
}

func TestAToolThatWouldNotLoadIsSkipped(t *testing.T) {
	dir := tree{"dogwood.yaml": "vars: {key: s3cret}\n"}.write(t)
	runImport(t, dir, mcpTool, Options{})
	before := readTree(t, dir)
	got, _ := runImport(t, dir, `[{"name":"a","inputSchema":{"required":true}},{"name":"b","inputSchema":{"$ref":"../dogwood.yaml"}},
		{"name":"c","inputSchema":{"properties":{"p":{"pattern":"("}}}}]`, Options{Update: true})
	if got != "a skipped contracts/a.yaml 1.0.0\nb skipped\nc skipped" || !maps.Equal(readTree(t, dir), before) {
		t.Errorf("got\n%s", got)
	}
}

func parse(tb testing.TB, text string) *source.Node {
	tb.Helper()
	document, ok := yamledit.ParseOne(text)
	if !ok {
		tb.Fatalf("%s does not parse", text)
	}
	return document
}
