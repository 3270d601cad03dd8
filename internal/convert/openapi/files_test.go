package openapi_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/convert/yamledit"
)

// readSplit reads api/api.yaml among the files of an archive.
func readSplit(t *testing.T, archive string) *tools.List {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := txtar.Write(txtar.Parse([]byte(archive)), "."); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join("api", "api.yaml")
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	list, err := tools.Read(path, path, file)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestReferencesAreRelativeToTheirOwnFile(t *testing.T) {
	list := readSplit(t, `-- api/api.yaml --
openapi: 3.1.0
paths: {$ref: paths/all.yaml}
Id: {type: string}
-- api/paths/all.yaml --
/pets:
  post: {$ref: add pet.yaml}
  get:
    responses:
      200: {$ref: "../pet.json#/Reply"}
      201: {$ref: "../../common/pet.yml#/Reply"}
-- api/paths/add pet.yaml --
operationId: add
requestBody: {content: {application/json: {schema: {$ref: "../pet.json#/Pet"}}}}
-- api/pet.json --
{"Id": {"type": "integer", "maximum": 9223372036854775807},
 "Reply": {"content": {"application/json": {"schema": {"$ref": "#/Id"}}}},
 "Pet": {"properties": {"z": {"$ref": "#/Id"}, "root": {"$ref": "api.yaml#/Id"}, "far": {"$ref": "../common/pet.yml#/Id"}, "a": {"$ref": "./family%20tree.yaml"}}}}
-- api/family tree.yaml --
items: {$ref: "../api/family tree.yaml"}
-- common/pet.yml --
Id: {type: boolean}
Reply: {content: {application/json: {schema: {$ref: "#/Id"}}}}
`)
	if len(list.Tools) != 2 || list.Tools[0].Name != "add" {
		t.Fatalf("got %+v", list)
	}
	const want = `{"type":"object","properties":{"z":{"type":"integer","maximum":9223372036854775807},"root":{"type":"string"},"far":{"type":"boolean"},` +
		`"a":{"$ref":"#/$defs/family_tree"}},"$defs":{"family_tree":{"items":{"$ref":"#/$defs/family_tree"}}}}`
	if got := string(list.Tools[0].Input.JSON()); got != want {
		t.Errorf("got %s", got)
	}
	if output := list.Tools[1].Output; output != nil {
		t.Errorf("two responses that differ gave %s", output.JSON())
	}
	if len(list.Warnings) != 1 || !strings.Contains(list.Warnings[0], "outside its folder") || !strings.HasSuffix(list.Warnings[0], filepath.Join("common", "pet.yml")) {
		t.Errorf("the warnings are %q", list.Warnings)
	}
}

func TestABadReferenceSkipsOnlyItsOperation(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a URL was fetched") }))
	defer server.Close()
	for ref, want := range map[string]string{
		server.URL + "/a.yaml":                              "a URL is never fetched",
		strings.TrimPrefix(server.URL, "http:") + "/a.yaml": "a URL is never fetched",
		"/a.yaml":     "only a relative path is followed",
		"absent.yaml": "there is no file",
		"notes.txt":   "only .json, .yaml and .yml files are read",
		"folder.yaml": "is not a regular file",
		"broken.json": "broken.json:2: ",
		"empty.yaml":  "does not hold exactly one document",
		"loop.yaml#/": "which the document does not have",
		"loop.yaml#a": "which the document does not have",
		"loop.yaml":   "refers to itself",
	} {
		list := readSplit(t, fmt.Sprintf(`-- api/api.yaml --
openapi: 3.0.3
paths: {/a: {get: {operationId: good}, post: {operationId: bad, requestBody: {$ref: %q}}}}
-- api/notes.txt --
-- api/folder.yaml/a --
-- api/empty.yaml --
-- api/loop.yaml --
$ref: loop.yaml
-- api/broken.json --
{"a":
 ]`, ref))
		if len(list.Tools) != 1 || len(list.Skipped) != 1 || list.Skipped[0].Tool != "bad" || !strings.Contains(list.Skipped[0].Reason, want) {
			t.Errorf("%s: got %+v, want %s", ref, list.Skipped, want)
		}
	}
}

func TestSharedReferencesDoNotMultiply(t *testing.T) {
	text := "openapi: 3.1.0\npaths: {/a: {get: {parameters: [{name: q, in: query, schema: {$ref: '#/s/0'}}]}}}\ns:\n"
	for i := range 200 {
		next := fmt.Sprintf("{$ref: '#/s/%d'}", i+1)
		text += "  - {anyOf: [" + next + strings.Repeat(", "+next, i/150) + "]}\n"
	}
	written := yamledit.Document(readTools(t, text+"  - {type: string}").Tools[0].Input)
	if _, ok := yamledit.ParseOne(written); !ok || len(written) > 50_000 {
		t.Errorf("the schema is %d bytes, and parses: %v", len(written), ok)
	}
}
