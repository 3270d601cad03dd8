package scaffold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policytest"
	"github.com/dogwood-cli/dogwood/internal/prove"
	"github.com/dogwood-cli/dogwood/internal/regress"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/testenv"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

func compiled(t *testing.T, name string) *jsonschema.Schema {
	t.Helper()
	text, err := schema(name)
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("schema.json")
}

// readers give the problems that the real readers find in a document.
var readers = map[string]func(document string) source.Diagnostics{
	"dogwood": func(document string) source.Diagnostics {
		_, problems := workspacetest.Try("-- dogwood.yaml --\n" + document)
		return problems
	},
	"contract": func(document string) source.Diagnostics {
		_, problems := workspacetest.Try("-- contracts/a.yaml --\n" + document)
		return problems
	},
	"tests": func(document string) source.Diagnostics {
		ws, _ := workspacetest.Try("-- tests/a.yaml --\n" + document)
		suite, problems := policytest.Load(ws, nil)
		_, err := prove.Run(context.Background(), ws, suite.Proofs, prove.Options{})
		inProofs, _ := errors.AsType[source.Diagnostics](err)
		return append(problems, inProofs...)
	},
	"questions": func(document string) source.Diagnostics {
		ws, _ := workspacetest.Try("-- questions/a.yaml --\n" + document)
		_, problems := regress.Load(ws)
		return problems
	},
}

// wordsInReaders returns every quoted word in the readers' code: each key is among them.
func wordsInReaders(t *testing.T) []string {
	t.Helper()
	var words []string
	quoted := regexp.MustCompile(`"(\$?[a-z][A-Za-z0-9_]*)"`)
	for _, dir := range []string{"contract", "workspace", "policytest", "prove", "regress"} {
		names, _ := filepath.Glob(filepath.Join("..", dir, "*.go"))
		for _, name := range names {
			code, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			for _, found := range quoted.FindAllSubmatch(code, -1) {
				if !strings.HasSuffix(name, "_test.go") {
					words = append(words, string(found[1]))
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// eachMap visits every map that a schema describes. place puts a value there in a document.
func eachMap(s *jsonschema.Schema, path string, place func(any) any, visit func(path string, s *jsonschema.Schema, place func(any) any)) {
	if s.AdditionalProperties == false {
		visit(path, s, place)
	}
	for name, property := range s.Properties {
		eachMap(property, path+"."+name, func(value any) any {
			object := jsonvalue.Object{}
			for _, required := range s.Required {
				object[required] = "a"
			}
			object[name] = value
			return place(object)
		}, visit)
	}
	if items, ok := s.Items.(*jsonschema.Schema); ok {
		eachMap(items, path+"[]", func(value any) any { return place([]any{value}) }, visit)
	}
	if values, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
		eachMap(values, path+".*", func(value any) any { return place(jsonvalue.Object{"a": value}) }, visit)
	}
}

// Each map is given every word as a key, and the reader says which it does not know.
func TestSchemasHaveExactlyTheKeysThatAreRead(t *testing.T) {
	words := wordsInReaders(t)
	for name, read := range readers {
		eachMap(compiled(t, name), name, func(value any) any { return value }, func(path string, s *jsonschema.Schema, place func(any) any) {
			// A reader reports only so many problems, so the words go in batches.
			for batch := range slices.Chunk(words, source.MaxProblems/2) {
				batch = slices.Concat(batch, jsonvalue.Keys(s.Properties))
				probe := jsonvalue.Object{"never_a_key": nil}
				for _, word := range batch {
					probe[word] = nil
				}
				unknown := map[string]bool{}
				for _, problem := range read(string(jsonvalue.Encode(place(probe)))) {
					unknown[problem.Message] = true
				}
				if !unknown[`unknown key "never_a_key"`] {
					t.Errorf("%s: the reader did not get there", path)
					return
				}
				for _, word := range batch {
					if isRead, listed := !unknown[fmt.Sprintf("unknown key %q", word)], s.Properties[word] != nil; isRead != listed {
						t.Errorf("%s.%s: it is read: %t; it is in the schema: %t", path, word, isRead, listed)
					}
				}
			}
		})
	}
}

func TestSchemasOfferEveryChoice(t *testing.T) {
	keys, test := compiled(t, "dogwood").Properties, compiled(t, "tests").Properties["tests"].Items.(*jsonschema.Schema)
	expect := compiled(t, "questions").Properties["questions"].Items.(*jsonschema.Schema).Properties["expect"]
	for _, err := range []error{
		offers(expect.Properties["calls"].Items.(*jsonschema.Schema).Properties["code"], decide.Codes),
		offers(keys["check"].Properties["steps"].Items.(*jsonschema.Schema), settings.Steps),
		offers(keys["lint"].Properties["providers"].Items.(*jsonschema.Schema), settings.Providers),
		offers(test.Properties["expect"], decide.Codes),
	} {
		if err != nil {
			t.Error(err)
		}
	}
}

func offers[Choice ~string](s *jsonschema.Schema, choices []Choice) error {
	for _, choice := range choices {
		if err := s.Validate(string(choice)); err != nil {
			return fmt.Errorf("%s: %w", choice, err)
		}
	}
	return nil
}

func TestSchemasAcceptTheExamplesAndTheStarter(t *testing.T) {
	for name, patterns := range map[string][]string{
		"dogwood": {"*.yaml"}, "contract": {"contracts/*.yaml", "contracts/*/*.yaml"}, "tests": {"tests/*.yaml"}, "questions": {"questions/*.yaml"},
	} {
		s := compiled(t, name)
		for _, pattern := range patterns {
			examples, _ := filepath.Glob(filepath.Join(testenv.Root(t), "examples", pattern))
			starters, _ := filepath.Glob(filepath.Join("starter", pattern))
			for _, path := range slices.Concat(examples, starters) {
				file, _ := source.ReadPath(path)
				documents, _ := source.Parse(file)
				for _, document := range documents {
					if err := s.Validate(document.Value()); err != nil {
						t.Errorf("%s: %v", path, err)
					}
				}
			}
		}
		if s.Validate(jsonvalue.Object{"misspelt": true}) == nil {
			t.Errorf("%s takes an unknown key", name)
		}
	}
}
