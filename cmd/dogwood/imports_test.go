package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// onlyImporters names the one package that may use each library.
var onlyImporters = map[string]string{
	"github.com/spf13/":                      "cli",
	"github.com/duckdb/":                     "audit/query",
	"github.com/cedar-policy/cedar-go/x/exp": "policy",
	"github.com/dolthub/":                    "guard/sql",
	"github.com/sqlc-dev/":                   "guard/sql",
	"github.com/pganalyze/":                  "guard/sql",
}

// The table in docs/architecture.md is the rule: a package imports only those below it.
func TestImportsPointDownTheArchitecturesTable(t *testing.T) {
	files := os.DirFS(testenv.Root(t))
	page, err := fs.ReadFile(files, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	var layers []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllSubmatch(page, -1) {
		layers = append(layers, string(row[1]))
	}
	// A folder inside a package that has no row of its own shares the package's.
	layer := func(name string) int {
		for ; name != "." && !slices.Contains(layers, name); name = path.Dir(name) {
		}
		return slices.Index(layers, name)
	}
	err = fs.WalkDir(files, "internal", func(name string, _ fs.DirEntry, err error) error {
		importer := strings.TrimPrefix(path.Dir(name), "internal/")
		helpsTests := importer == "testenv" || (strings.Contains(importer, "/") && strings.HasSuffix(importer, "test"))
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || helpsTests {
			return err
		}
		text, _ := fs.ReadFile(files, name)
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil || layer(importer) < 0 {
			t.Errorf("%s does not parse, or its package is not in the table: %v", name, err)
			return nil
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if own, ok := strings.CutPrefix(imported, "github.com/dogwood-cli/dogwood/internal/"); ok && layer(own) < layer(importer) {
				t.Errorf("%s imports %s, which is above it", name, own)
			}
			for library, only := range onlyImporters {
				if strings.HasPrefix(imported, library) && importer != only {
					t.Errorf("%s imports %s, which is for %s alone", name, imported, only)
				}
			}
			if importer == "runtime" && (imported == "net/http" || imported == "os") {
				t.Errorf("%s imports %s; the engine does no I/O of its own", name, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
