package scaffold

import (
	"embed"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/source"
)

//go:embed schemas
var schemaSources embed.FS

// schemaNames are the kinds of file that have a JSON Schema.
var schemaNames = []string{"dogwood", "contract", "tests", "questions"}

// schema returns a JSON Schema for editors. Its source is YAML, so that anchors can share parts of it.
func schema(name string) ([]byte, error) {
	common, commonErr := schemaSources.ReadFile("schemas/common.yaml")
	own, err := schemaSources.ReadFile("schemas/" + name + ".yaml")
	documents, problems := source.Parse(&source.File{Name: name + ".yaml", Text: string(common) + string(own)})
	if err := errors.Join(commonErr, err, problems.Err()); err != nil {
		return nil, err
	}
	root := *documents[0]
	root.Fields = slices.DeleteFunc(slices.Clone(root.Fields), func(field source.Field) bool { return field.Name == "x-anchors" })
	text := root.JSON()
	err = text.Indent(jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

// editorSettings gives the schemas to files that have no comment naming one, such as imported contracts.
const editorSettings = `{
  "yaml.schemas": {
    "./schemas/dogwood.schema.json": "dogwood.yaml",
    "./schemas/contract.schema.json": "contracts/**/*.yaml",
    "./schemas/tests.schema.json": "tests/**/*.yaml",
    "./schemas/questions.schema.json": "questions/*.yaml"
  }
}
`
