package tools

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/yamledit"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

const contractsDir = "contracts"

// existingContract is a contract in the workspace, parsed as YAML but not loaded. A workspace whose rules name tools
// that are not imported yet does not load, and that must not stop the import.
type existingContract struct {
	file    *contractFile
	index   int // which document of the file it is
	node    *source.Node
	version contract.Version
}

func (e *existingContract) upstream(key string) string {
	upstream := e.node.Get("upstream")
	if key == "name" && !upstream.Is(source.Map) {
		return upstream.Scalar()
	}
	return upstream.Get(key).Scalar()
}

// contracts is what a workspace has before an import.
type contracts struct {
	latest  map[string]*existingContract // the highest version of each tool
	paths   fileNames
	matched map[string]bool      // the keys that some match document sets
	renamed map[[2]string]string // the names of the contracts that set upstream.tool, by upstream and tool
}

func scanContracts(dir string) (*contracts, error) {
	latest, taken, files := map[string]*existingContract{}, fileNames{}, os.DirFS(dir)
	matched := map[string]bool{}
	names, problems := workspace.List(files, contractsDir, ".yaml", ".yml", ".json")
	reader := source.Reader{Problems: problems}
	for _, name := range names {
		taken.take(name)
		text, problems := source.ReadFile(files, name)
		file := &contractFile{File: text}
		if text != nil {
			file.documents, problems = source.Parse(text)
		}
		reader.Problems = append(reader.Problems, problems...)
		for i, node := range file.documents {
			for _, field := range node.Entries() {
				// The keys under output are merged, not replaced, so only a max_tokens there could be overridden.
				if node.Get("match") != nil && (field.Name != "output" || field.Value.Get("max_tokens") != nil) {
					matched[field.Name] = true
				}
			}
			if tool := reader.String(node.Get("name")); tool != "" {
				found := &existingContract{file: file, index: i, node: node, version: contract.ReadPin(&reader, node.Get("version")).Version}
				if latest[tool] == nil || found.version.Compare(latest[tool].version) > 0 {
					latest[tool] = found
				}
			}
		}
	}
	renamed := map[[2]string]string{}
	for _, name := range jsonvalue.Keys(latest) {
		renamed[[2]string{latest[name].upstream("name"), latest[name].upstream("tool")}] = name
	}
	// A file that cannot be read is an error, because it might hold any of the tools.
	return &contracts{latest, taken, matched, renamed}, reader.Problems.Err()
}

// contractFile is a file of contracts, and the edits that wait to be saved.
type contractFile struct {
	*source.File
	documents []*source.Node
	edits     map[int]string
	lines     []string
}

func (f *contractFile) isJSON() bool { return strings.EqualFold(path.Ext(f.Name), ".json") }

// span returns the lines of a YAML document, with the comments around it.
func (f *contractFile) span(index int) (from, to int) {
	if f.lines == nil {
		f.lines = slices.Collect(strings.Lines(f.Text))
	}
	from = min(f.documents[index].Pos.Line-1, len(f.lines)-1)
	for to = from + 1; to < len(f.lines) && !yamledit.DocumentMarker.MatchString(f.lines[to]); {
		to++
	}
	for from > 0 && !yamledit.DocumentMarker.MatchString(f.lines[from]) && !yamledit.DocumentMarker.MatchString(f.lines[from-1]) {
		from--
	}
	return from, to
}

// rewritten returns the text of one document, changed to hold this value.
func (f *contractFile) rewritten(index int, want *source.Node) (string, bool) {
	if f.isJSON() {
		text := want.JSON()
		err := text.Indent(jsontext.WithIndent("  "))
		return string(text) + "\n", err == nil
	}
	from, to := f.span(index)
	return yamledit.Patch(strings.Join(f.lines[from:to], ""), want)
}

func (f *contractFile) edited() string {
	var out strings.Builder
	done := 0
	for i, document := range f.documents {
		text, changed := f.edits[i]
		switch {
		case f.isJSON() && !changed:
			text, _ = f.rewritten(i, document)
		case changed && !f.isJSON():
			from, to := f.span(i)
			text, done = strings.Join(f.lines[done:from], "")+text, to
		}
		out.WriteString(text)
	}
	return out.String() + strings.Join(f.lines[done:], "")
}
