// Package policytest runs a workspace's policy tests through the engine, and
// measures how much they cover and whether they would notice a broken policy.
package policytest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/runtime/session"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Suite is the contents of test files, in the order of their names.
type Suite struct {
	Tests  []*Test
	Proofs []*source.Node // the entries of proofs, as written
}

// Test is one session, which starts from empty state.
type Test struct {
	Name  string
	Pos   source.Position
	Steps []*Step
}

// Step is one call, and what must come of it.
type Step struct {
	Pos source.Position
	Setting

	Tool      string
	Version   contract.Pin  // zero: the one that the agent is served
	Args      jsonvalue.Raw // as the model would send them, so not always JSON
	RequestID string
	Trace     string
	Session   string // empty: the test's own

	// Result or Error is what the tool answers. If neither is set, a mock answers, or else
	// the tool returns nothing.
	Result  jsonvalue.Raw
	Error   string
	Refused bool // with Error: the tool certainly did not act

	Want

	// Comment is written above the step by Write.
	Comment string
}

// Setting is what a step takes from its test and the file's defaults.
type Setting struct {
	Caller decide.Caller
	Tags   map[string]string
	Vars   jsonvalue.Object // only those that differ from the workspace's
	Now    time.Time        // zero: the present
	Given  session.Given    // added to the session before the call
}

// Expectations other than a code.
const (
	Allow   = "allow"
	Confirm = "confirm"
	Deny    = "deny"
)

// Want is what a step checks.
type Want struct {
	Expect   string   // Allow, Confirm, Deny or a code
	Policies []string // each must be among those that decided
	Then     string   // the code once a call that needed confirming has run

	MessageContains             []string
	Output                      jsonvalue.Raw
	OutputContains, OutputLacks []string
	Truncated                   *bool
}

var extensions = []string{".yaml", ".yml"}

// Load reads the test files under the workspace's tests folder, or else the
// given files and folders, and returns every problem in all of them.
func Load(ws *workspace.Workspace, paths []string) (*Suite, source.Diagnostics) {
	files, problems := find(ws, paths)
	known := namesIn(ws)
	readers := make([]*reader, len(files))
	parallel.Each(len(files), func(i int) {
		readers[i] = &reader{known: known}
		readers[i].file(files[i]())
	})
	suite := &Suite{}
	for _, r := range readers {
		suite.Tests = append(suite.Tests, r.Tests...)
		suite.Proofs = append(suite.Proofs, r.Proofs...)
		problems = append(problems, r.Problems...)
	}
	return suite, problems.Sorted()
}

// Parse reads one test file.
func Parse(ws *workspace.Workspace, file *source.File) (*Suite, source.Diagnostics) {
	r := &reader{known: namesIn(ws)}
	r.file(file, nil)
	return &r.Suite, r.Problems.Sorted()
}

type opener func() (*source.File, source.Diagnostics)

func find(ws *workspace.Workspace, paths []string) (files []opener, problems source.Diagnostics) {
	if len(paths) == 0 {
		names, problems := ws.List("tests", extensions...)
		for _, name := range names {
			files = append(files, func() (*source.File, source.Diagnostics) { return source.ReadFile(ws.Files, name) })
		}
		return files, problems
	}
	var found []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			found = append(found, filepath.Clean(path))
			continue
		}
		names, more := workspace.List(os.DirFS(path), ".", extensions...)
		problems = append(problems, more...)
		for _, name := range names {
			found = append(found, filepath.Join(path, name))
		}
	}
	slices.Sort(found)
	for _, path := range slices.Compact(found) {
		files = append(files, func() (*source.File, source.Diagnostics) {
			if name := nameWithin(ws.Dir, path); name != "" {
				return source.ReadFile(ws.Files, name)
			}
			return source.ReadPath(path)
		})
	}
	return files, problems
}

// nameWithin returns a file's name in the workspace, or "" if it lies outside.
func nameWithin(dir, path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return ""
	}
	name, err := filepath.Rel(dir, absolute)
	if name = filepath.ToSlash(name); err != nil || !fs.ValidPath(name) {
		return ""
	}
	return name
}
