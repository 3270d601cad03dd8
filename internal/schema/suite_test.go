package schema_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Groups of the JSON Schema Test Suite that do not pass, on purpose.
var (
	// These refer to the suite's own web server, and must fail to load.
	needNetwork = map[string]bool{
		"refRemote.json":  true,
		"vocabulary.json": true,
		"dynamicRef.json: strict-tree schema, guards against misspelled properties":       true,
		"dynamicRef.json: tests for implementation dynamic anchor and reference link":     true,
		"dynamicRef.json: $ref and $dynamicAnchor are independent of order - $defs first": true,
		"dynamicRef.json: $ref and $dynamicAnchor are independent of order - $ref first":  true,
		"dynamicRef.json: $ref to $dynamicRef finds detached $dynamicAnchor":              true,
	}
	// Dogwood asserts formats.
	formatAsAnnotation = "is only an annotation by default"
)

func TestJSONSchemaSuite(t *testing.T) {
	suite := os.DirFS(testenv.Shared(t, "data/jsonschema/tests/draft2020-12"))
	names, _ := workspace.List(suite, ".", ".json")
	passed, offline, annotations := 0, 0, 0
	for _, name := range names {
		for _, group := range readGroups(t, suite, name) {
			title := name + ": " + group.Get("description").Text
			ws, problems := workspace.LoadFS(fstest.MapFS{
				"schemas/value.json": {Data: group.Get("schema").JSON()},
				"contracts/tool.yaml": {Data: []byte(`{name: tool, version: 1, description: d, permission: read,
					input_schema: {properties: {value: {$ref: ../schemas/value.json}}}}`)},
			}, ".", nil)
			if needNetwork[name] || needNetwork[title] {
				if offline += len(group.Get("tests").Items); !strings.Contains(problems.Error(), "not a file inside the workspace") {
					t.Errorf("%s: got %v, want a refusal to use the network", title, problems)
				}
				continue
			}
			if len(problems) > 0 {
				t.Errorf("%s: %v", title, problems)
				continue
			}
			for _, test := range group.Get("tests").Items {
				refusals := ws.Tools[0].Prepare(jsonvalue.Object{"value": test.Get("data").Value()}, nil)
				switch description := test.Get("description").Text; {
				case fmt.Sprint(refusals == nil) == test.Get("valid").Text:
					passed++
				case strings.Contains(description, formatAsAnnotation):
					annotations++
				default:
					t.Errorf("%s: %s: got %v", title, description, refusals)
				}
			}
		}
	}
	t.Logf("%d cases pass, %d need the network, %d treat formats as annotations", passed, offline, annotations)
	if passed < 1000 {
		t.Errorf("only %d cases ran", passed)
	}
}

func readGroups(t *testing.T, suite fs.FS, name string) []*source.Node {
	file, problems := source.ReadFile(suite, name)
	if file == nil {
		t.Fatal(problems)
	}
	documents, problems := source.Parse(file)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return documents[0].Items
}
