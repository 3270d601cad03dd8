package lint

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

var wantMark = regexp.MustCompile(`(?:#|//) want (.*)`)

// Each rule has a workspace in testdata/rules. A line that ends in "want TEXT" has
// one finding of the rule, which says TEXT; no other line has any. A file
// listed/shop.json stands for what the upstream shop lists.
func TestRulesFireWhereTheirFixturesSay(t *testing.T) {
	for _, rule := range Rules {
		t.Run(rule.ID, func(t *testing.T) {
			archive, err := os.ReadFile(filepath.Join("testdata", "rules", rule.ID+".txtar"))
			if err != nil {
				t.Fatal(err)
			}
			files, wanted := workspacetest.Files(string(archive)), map[string]string{}
			for name, file := range files {
				for i, line := range strings.Split(string(file.Data), "\n") {
					if mark := wantMark.FindStringSubmatch(line); mark != nil {
						wanted[name+":"+strconv.Itoa(i+1)] = mark[1]
					}
				}
			}
			if len(wanted) == 0 {
				t.Fatal("the fixture never makes the rule fire")
			}
			var options Options
			if file := files["listed/shop.json"]; file != nil {
				options.Live = listing(t, `{"tools": `+string(file.Data)+`}`)
			}
			ws := workspacetest.Load(t, string(archive))
			for _, finding := range ofRule(Run(ws, nil, options), rule.ID) {
				line, said := finding.File+":"+strconv.Itoa(finding.Line), finding.String()+"; "+finding.Fix
				if want, marked := wanted[line]; !marked || !strings.Contains(said, want) || finding.Fix == "" {
					t.Errorf("got %s\nwant %q", said, want)
				}
				delete(wanted, line)
			}
			for line, want := range wanted {
				t.Errorf("%s: no finding, want %q", line, want)
			}
			ws.Settings.Lint.Disable = []string{rule.ID}
			if left := ofRule(Run(ws, nil, options), rule.ID); len(left) > 0 {
				t.Errorf("turned off, it still reports %v", left)
			}
		})
	}
}

func listing(t *testing.T, list string) *Live {
	t.Helper()
	read, err := tools.Read("shop.json", "", strings.NewReader(list))
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]tools.Tool{}
	for _, listed := range read.Tools {
		byName[listed.Name] = listed
	}
	return &Live{tools: map[string]map[string]tools.Tool{"shop": byName}}
}

func ofRule(result *Result, id string) source.Diagnostics {
	return slices.DeleteFunc(slices.Clone(result.Findings), func(d source.Diagnostic) bool { return d.Rule != id })
}

func TestEveryProblemOfALoadIsAKnownRule(t *testing.T) {
	found := map[string]bool{"unknown-rule": true}
	for _, pkg := range []string{"source", "schema", "expr", "contract", "workspace", "workspace/settings", "policy"} {
		names, _ := filepath.Glob(filepath.Join("..", pkg, "*.go"))
		for _, name := range names {
			// plain.go reads files for test --cedar, which has no workspace.
			if !strings.HasSuffix(name, "_test.go") && filepath.Base(name) != "plain.go" {
				for _, id := range ruleIDsIn(t, name) {
					found[id] = true
				}
			}
		}
	}
	for id := range found {
		if !isFixed(id) {
			t.Errorf("a load can report %s: add it to FixedRules", id)
		}
	}
	for _, rule := range FixedRules {
		if !found[rule.ID] {
			t.Errorf("nothing reports %s", rule.ID)
		}
	}
}

// ruleIDsIn finds the ids given to Error, Warning and Fail, and the constants named rule....
func ruleIDsIn(t *testing.T, name string) (ids []string) {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	add := func(e ast.Expr) {
		if literal, ok := e.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			ids = append(ids, strings.Trim(literal.Value, `"`))
		}
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			if strings.HasPrefix(strings.ToLower(node.Names[0].Name), "rule") && len(node.Values) == 1 {
				add(node.Values[0])
			}
		case *ast.CallExpr:
			method, ok := node.Fun.(*ast.SelectorExpr)
			if ok && len(node.Args) >= 3 && slices.Contains([]string{"Error", "Warning", "Fail", "fail"}, method.Sel.Name) {
				add(node.Args[len(node.Args)-3])
			}
		}
	}
	return ids
}
