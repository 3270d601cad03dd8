package names

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// Index knows the names of one load of a workspace. It is safe for concurrent use.
type Index struct {
	ws               *workspace.Workspace
	tools            []*workspace.Tool
	versions, groups map[string][]*workspace.Tool

	inRules, inTests func() []Mention
}

// NewIndex indexes a workspace. A tool whose contract does not load at the moment is carried over from the earlier
// index, which may be nil, so that completion keeps working while the contract is being edited.
func NewIndex(ws *workspace.Workspace, problems source.Diagnostics, earlier *Index) *Index {
	x := &Index{ws: ws, tools: slices.Clone(ws.Tools), versions: map[string][]*workspace.Tool{}, groups: map[string][]*workspace.Tool{}}
	broken := map[string]bool{}
	for _, problem := range problems {
		broken[problem.File] = true
	}
	for _, t := range cmp.Or(earlier, &Index{}).tools {
		if ws.Versions(t.Name) == nil && (broken[t.Pos().File.Name] || slices.Contains(ws.Withheld, t.Name)) {
			x.tools = append(x.tools, t)
		}
	}
	for _, t := range x.tools {
		x.versions[t.Name] = append(x.versions[t.Name], t)
		for _, g := range t.Groups {
			x.groups[g] = append(x.groups[g], t)
		}
	}
	x.inRules, x.inTests = sync.OnceValue(x.readRules), sync.OnceValue(x.readTests)
	return x
}

func (x *Index) readRules() []Mention {
	found := x.walk(x.ws.Settings.Node, walker{kinds: settingsKeys})
	for _, t := range x.tools {
		found = append(found, x.walk(t.Node, walker{kinds: contractKeys, tools: []*workspace.Tool{t}})...)
	}
	for _, match := range x.ws.Matches {
		found = append(found, x.walk(source.NewMap(*match.Node.Field("match")), walker{kinds: contractKeys})...)
	}
	for _, file := range x.ws.PolicyFiles {
		found = append(found, x.inFile(file)...)
	}
	return found
}

func (x *Index) readTests() (found []Mention) {
	for _, dir := range []string{"tests", "questions"} {
		files, _ := x.ws.List(dir, ".yaml", ".yml")
		for _, name := range files {
			if file, _ := source.ReadFile(x.ws.Files, name); file != nil {
				found = append(found, x.inFile(file)...)
			}
		}
	}
	return found
}

func (x *Index) walk(document *source.Node, w walker) []Mention {
	w.index = x
	w.walk(document, nil, "")
	return w.found
}

// IsCedar reports whether a file name is that of a policy file.
func IsCedar(name string) bool { return strings.EqualFold(path.Ext(name), ".cedar") }

// inFile finds the names in a file, whose path in the workspace says what kind of file it is. It finds none in YAML
// that does not parse.
func (x *Index) inFile(file *source.File) (found []Mention) {
	if IsCedar(file.Name) {
		found = x.cedarMentions(file.Text)
		for i := range found {
			found[i].File = file
		}
		return found
	}
	inside := file.Name
	if pack := x.ws.PackOf(inside); pack != nil {
		inside = strings.TrimPrefix(inside, pack.Dir+"/")
	}
	documents, _ := source.ParseYAML(file)
	for _, document := range documents {
		switch folder, _, _ := strings.Cut(inside, "/"); folder {
		case "contracts":
			found = append(found, x.walk(document, walker{kinds: contractKeys, tools: x.toolsIn(document)})...)
		case "tests", "questions":
			found = append(found, x.walk(document, walker{kinds: testKeys, bySuffix: true})...)
		case inside:
			found = append(found, x.walk(document, walker{kinds: settingsKeys})...)
		}
	}
	return found
}

// toolsIn returns the tools that a contract or match document is about, even if its expressions do not compile.
func (x *Index) toolsIn(document *source.Node) []*workspace.Tool {
	loader := &contract.Loader{Schemas: schema.Loader{Files: x.ws.Files}}
	if document.Get("match") != nil {
		match, _ := loader.LoadMatch(document)
		return slices.DeleteFunc(slices.Clone(x.tools), func(t *workspace.Tool) bool { return !match.Selects(t.Contract) })
	}
	if c, _, _ := loader.Load(document, nil); c.Input != nil {
		return []*workspace.Tool{{Contract: c}}
	}
	return x.versions[document.Get("name").Scalar()]
}

// At returns the name at an offset of a file, or nil.
func (x *Index) At(file *source.File, offset int) *Mention {
	found := x.inFile(file)
	if at := slices.IndexFunc(found, func(m Mention) bool { return m.File == file && m.Start <= offset && offset <= m.End }); at >= 0 {
		return &found[at]
	}
	return nil
}

// Definitions returns where a name is defined.
func (x *Index) Definitions(m *Mention) []Mention {
	return slices.DeleteFunc(mentionsOf(m, x.inRules()), func(other Mention) bool { return !other.Defines })
}

// References returns everywhere that a name is written.
func (x *Index) References(m *Mention) []Mention { return mentionsOf(m, x.inRules(), x.inTests()) }

// mentionsOf returns the mentions in the lists that mean the same as m. It removes duplicates, because the text of a
// match document is indexed once for each tool that it selects.
func mentionsOf(m *Mention, lists ...[]Mention) (found []Mention) {
	type place struct {
		file  string
		start int
	}
	seen := map[place]bool{}
	for _, list := range lists {
		for i := range list {
			if other := &list[i]; m.sameAs(other) && !seen[place{other.File.Name, other.Start}] {
				found, seen[place{other.File.Name, other.Start}] = append(found, *other), true
			}
		}
	}
	return found
}
