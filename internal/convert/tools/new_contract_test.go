package tools

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/testenv"
)

func importedContract(t *testing.T, files tree, list, name string) *contract.Contract {
	t.Helper()
	ws, _ := importAndLoad(t, files.write(t), []byte(list), Options{Update: true})
	return ws.Versions(name)[0].Contract
}

func TestDockersCatalogueGivesSchemas(t *testing.T) {
	for list, want := range map[string]string{
		string(testenv.ReadFile(t, testenv.Shared(t, "cases/docker-catalogue.json"))): `{"type":"object","properties":{"query":{"type":"string","description":"Words to find"}},"required":["query"]}`,
		`[{"name":"a","arguments":[{"name":"l","type":"array","optional":true}]}]`:    `{"type":"object","properties":{"l":{"type":"array","items":{}}}}`,
		`[{"name":"a","description":"A."},{"name":"b","arguments":[],"tags":[]}]`:     `{"type":"object","properties":{}}`,
		`[{"name":"a","description":"The list describes no arguments."}]`:             `{"type":"object","additionalProperties":true}`,
	} {
		if got := readTools(t, list).Tools[0].Input.JSON(); string(got) != want {
			t.Errorf("%s\ngot %s", list, got)
		}
	}
}

func TestASchemaThatDeclaresNothingTakesAnyArgument(t *testing.T) {
	for input, takes := range map[string]bool{`{"type":"object"}`: true, `{}`: true, `{"type":"object","properties":{}}`: false} {
		tool := importedContract(t, nil, `{"name":"a","inputSchema":`+input+`}`, "a")
		if problems := tool.Prepare(jsonvalue.Object{"q": "x"}, nil); (problems == nil) != takes {
			t.Errorf("%s: got %v", input, problems)
		}
	}
}

func TestAnMCPToolsLimitsYieldToTheTeams(t *testing.T) {
	if tool := importedContract(t, nil, mcpTool, "a"); tool.Masking.MaxTokens != 25000 || tool.Timeout != time.Minute || tool.MaxTimeout != 10*time.Minute {
		t.Errorf("got %+v", tool)
	}
	tool := importedContract(t, tree{"contracts/all.yaml": "{match: {tools: ['*']}, timeout: 5s, output: {max_rows: 3}}"}, mcpTool, "a")
	if tool.Masking.MaxTokens != 25000 || tool.Masking.MaxRows != 3 || tool.Timeout != 5*time.Second {
		t.Errorf("got %+v", tool)
	}
}

func TestAFileServersPathsAreFilledIn(t *testing.T) {
	found := func(file string) (all []string) {
		for _, tool := range readTools(t, string(testenv.ReadFile(t, testenv.Shared(t, "data/tools/"+file)))).Tools {
			for _, path := range pathArguments(tool) {
				all = append(all, tool.Name+" "+path)
			}
		}
		return all
	}
	files := found("mcp-reference-servers/filesystem.json")
	for _, want := range []string{"write_file path", "read_multiple_files paths", "move_file source", "move_file destination"} {
		if !slices.Contains(files, want) || len(files) != 14 {
			t.Errorf("%q lacks %s", files, want)
		}
	}
	if others := slices.Concat(found("github-mcp-server/tools-2026-08-20.json"), found("mcp-reference-servers/memory.json")); len(others) > 0 {
		t.Errorf("these are not local files: %q", others)
	}
}

func TestAnUpdateKeepsPathsInStepWithTheArguments(t *testing.T) {
	list := func(names ...string) string {
		return `{"name":"a","inputSchema":{"properties":{"` + strings.Join(names, `":{"type":"string"},"`) + `":{"type":"string"}}}}`
	}
	dir := t.TempDir()
	runImport(t, dir, list("path", "dir"), Options{})
	runImport(t, dir, list("dir", "outputPath"), Options{Update: true})
	if got := readTree(t, dir)["contracts/a.yaml"]; !strings.Contains(got, "paths: [dir, outputPath]\n") {
		t.Errorf("got\n%s", got)
	}
}

// The contract is as the first release wrote it.
func TestAnUpdateBringsAnOlderRouteInStep(t *testing.T) {
	files := tree{"contracts/put_page.yaml": `name: put_page
version: 1.0.0
description: Does put_page.
permission: write
upstream: {name: shop, method: PUT, path: "/pages/{id}"}
input_schema: {type: object, properties: {id: {type: string}, title: {type: string}}, required: [id]}
`}
	tool := importedContract(t, files, string(testenv.ReadFile(t, testenv.Shared(t, "cases/openapi-header-argument.json"))), "put_page")
	if tool.Input.Shape.Properties["If-Match"] == nil || tool.Upstream.InBody("If-Match") || tool.Upstream.Name != "shop" {
		t.Errorf("got %s", tool.Own.JSON())
	}
}

func TestANullForAnOptionalArgumentIsToBeLeftOut(t *testing.T) {
	tool := importedContract(t, nil, `{"name":"a","inputSchema":{"required":["id"],"properties":{"id":{"type":"string"},"after":{"type":"string"},
		"rows":{"items":{"type":"object","properties":{"kind":{"enum":["x"]}}}}}}}`, "a")
	for arguments, want := range map[string]string{
		`{"id":"1","after":null}`: "Leave out after:", `{"id":"1","rows":[{"kind":null}]}`: "Leave out rows[0].kind:",
		`{"id":null}`: "Set id to a string.", `{"id":"1","rows":[null]}`: "Set rows[0] to an object.", `{"id":"1","after":1}`: "Set after to a string.",
	} {
		parsed, _ := jsonvalue.Parse([]byte(arguments))
		if problems := tool.Prepare(parsed.(jsonvalue.Object), nil); len(problems) != 1 || !strings.HasPrefix(problems[0].Fix, want) {
			t.Errorf("%s: got %v", arguments, problems)
		}
	}
}

func TestALongOperationNameFitsEveryProvider(t *testing.T) {
	long, dir := strings.Repeat("x", 70), t.TempDir()
	document := "openapi: 3.0.3\npaths: {/a: {get: {operationId: " + long + "1}, put: {operationId: " + long + "2}}}"
	_, first := runImport(t, dir, document, Options{Prefix: "p_"})
	_, again := runImport(t, dir, document, Options{Prefix: "p_", Update: true})
	if len(first.Tools[0].Tool) != 64 || first.Summary[StatusAdded] != 2 || again.Summary[StatusUnchanged] != 2 || len(again.Tools) != 2 {
		t.Errorf("got %+v, then %+v", first, again)
	}
}
