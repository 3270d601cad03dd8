// Command typecheck checks this module's Go code, with its tests, for other systems:
//
//	go run ./packaging/typecheck windows/amd64 darwin/arm64
//
// go vet would need a C compiler for each system, and minutes to compile the
// dependencies. This reads only their declarations, and runs no C compiler.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// listed is a package as go list describes it.
type listed struct {
	ImportPath, Dir   string
	GoFiles, CgoFiles []string
	ImportMap         map[string]string
	Module            struct{ Main bool }
}

type checker struct {
	positions *token.FileSet
	parsed    map[string]*ast.File // Most files are the same on every system.
	problems  []string
}

func main() {
	c := &checker{positions: token.NewFileSet(), parsed: map[string]*ast.File{}}
	for _, system := range os.Args[1:] {
		if err := c.checkSystem(system); err != nil {
			c.problems = append(c.problems, fmt.Sprintf("%s: %v", system, err))
		}
	}
	slices.Sort(c.problems)
	for _, problem := range slices.Compact(c.problems) {
		fmt.Fprintln(os.Stderr, problem)
	}
	if len(c.problems) > 0 {
		os.Exit(1)
	}
}

func (c *checker) checkSystem(system string) error {
	goos, goarch, _ := strings.Cut(system, "/")
	list := exec.Command("go", "list", "-deps", "-test", "-json=ImportPath,Dir,GoFiles,CgoFiles,ImportMap,Module", "./...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=1"), os.Stderr
	listing, err := list.Output()
	if err != nil {
		return err
	}
	checked := map[string]*types.Package{"unsafe": types.Unsafe}
	for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); {
		var p listed // It comes after all that it imports.
		if err := packages.Decode(&p); err != nil {
			return err
		}
		if p.ImportPath == "unsafe" || strings.HasSuffix(p.ImportPath, ".test") {
			continue
		}
		files, err := c.parse(p)
		if err != nil {
			return err
		}
		config := types.Config{
			Sizes: types.SizesFor("gc", goarch), FakeImportC: true, IgnoreFuncBodies: !p.Module.Main,
			Importer: importerFunc(func(path string) *types.Package { return checked[cmp.Or(p.ImportMap[path], path)] }),
			Error: func(problem error) {
				if p.Module.Main {
					c.problems = append(c.problems, fmt.Sprintf("%s: %v", system, problem))
				}
			},
		}
		path, _, _ := strings.Cut(p.ImportPath, " ")
		checked[p.ImportPath], _ = config.Check(path, c.positions, files, nil) // Error has had each problem.
	}
	return nil
}

func (c *checker) parse(p listed) (files []*ast.File, err error) {
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		path := filepath.Join(p.Dir, name)
		if c.parsed[path] == nil {
			if c.parsed[path], err = parser.ParseFile(c.positions, path, nil, parser.SkipObjectResolution); err != nil {
				return nil, err
			}
		}
		files = append(files, c.parsed[path])
	}
	return files, nil
}

type importerFunc func(path string) *types.Package

// Import implements types.Importer.
func (f importerFunc) Import(path string) (*types.Package, error) { return f(path), nil }
