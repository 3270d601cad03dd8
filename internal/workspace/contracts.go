package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// contractSet gathers a workspace's contracts. It separates the problems that withhold one tool from the fatal ones,
// which stop the whole workspace.
type contractSet struct {
	fatal    *source.Reader
	problems source.Diagnostics
	withheld map[string]bool
	// incomplete means that a broken document's tool could not be identified.
	incomplete bool
}

type parsedFile struct {
	file      *source.File
	documents []*source.Node
	problems  source.Diagnostics
}

type loadedTool struct {
	tool     *Tool
	matches  []*contract.Match
	problems source.Diagnostics
}

// loadContracts returns the problems that only withhold a tool.
func (w *Workspace) loadContracts(fatal *source.Reader, reuse *reuse) source.Diagnostics {
	set := &contractSet{fatal: fatal, withheld: map[string]bool{}}
	loader := &contract.Loader{Schemas: schema.Loader{Files: w.Files}, Approvals: w.Settings.Approvals, InPack: w.inPack}
	for _, pack := range w.Packs {
		loader.Schemas.Outside = append(loader.Schemas.Outside, pack.Dir)
	}
	var documents []*source.Node
	for _, document := range append(set.read(w, reuse), w.kept.matches...) {
		if document.Get("match") == nil {
			documents = append(documents, document)
			continue
		}
		match, problems := loader.LoadMatch(document)
		if fatal.Problems = append(fatal.Problems, problems...); !problems.HasErrors() {
			w.Matches = append(w.Matches, match)
		}
	}

	applied := map[*contract.Match][]*contract.Contract{}
	for _, loaded := range parallel.Map(documents, reuse.loading(w, func(document *source.Node) loadedTool {
		c, matches, problems := loader.Load(document, w.Matches)
		loaded := loadedTool{tool: &Tool{Contract: c}, matches: matches, problems: problems}
		if !problems.HasErrors() {
			loaded.tool.Cedar = c.PolicyTool()
		}
		return loaded
	})) {
		if loaded.problems.HasErrors() {
			set.withhold(loaded.tool.Name, loaded.problems...)
			continue
		}
		w.Tools = append(w.Tools, loaded.tool)
		for _, match := range loaded.matches {
			applied[match] = append(applied[match], loaded.tool.Contract)
		}
	}
	w.loadBuiltIns(loader, applied)
	slices.SortStableFunc(w.Tools, func(a, b *Tool) int { return cmp.Or(strings.Compare(a.Name, b.Name), a.Version.Compare(b.Version)) })
	set.checkVersions(w.Tools)
	w.indexSharedNames(fatal)
	w.withhold(set.withheld)
	w.unservable = set.incomplete
	w.loaded = slices.Sorted(slices.Values(slices.Concat(w.Names(), w.Withheld)))

	if len(w.Withheld) == 0 && !set.incomplete { // Otherwise a match document may be meant for one of the broken tools.
		names := w.Names()
		for _, match := range w.Matches {
			switch isKept := slices.Contains(w.kept.matches, match.Node); {
			case isKept && len(applied[match]) > 0:
				checkKept(fatal, match.Node)
			case !isKept && !w.inPack(match.Node.Pos.File.Name): // A pack is written for tools that need not be here.
				fatal.Problems = append(fatal.Problems, match.Check(applied[match], names)...)
			}
		}
	}
	return set.problems
}

// withhold records a tool's problems. Without a name they are fatal, since they could be about any tool, or the
// document could be a broken match document.
func (s *contractSet) withhold(name string, problems ...source.Diagnostic) {
	if name == "" {
		s.fatal.Problems, s.incomplete = append(s.fatal.Problems, problems...), true
		return
	}
	s.problems, s.withheld[name] = append(s.problems, problems...), true
}

// read returns the documents of every contract file.
func (s *contractSet) read(w *Workspace, reuse *reuse) []*source.Node {
	names, problems := w.List("contracts", contractExtensions...)
	if len(problems) > 0 {
		s.withhold("", problems...)
	}
	var documents []*source.Node
	for _, parsed := range parallel.Map(names, func(name string) (parsed parsedFile) {
		if parsed.file, parsed.problems = source.ReadFile(w.Files, name); parsed.file != nil {
			return reuse.parse(parsed.file)
		}
		return parsed
	}) {
		if len(parsed.problems) > 0 {
			for _, name := range toolsIn(parsed.file) {
				s.withhold(name, parsed.problems...)
			}
		}
		for _, document := range parsed.documents {
			if !document.Is(source.Map) {
				s.withhold("", document.Pos.Error("invalid-value", "expected a contract, got "+document.Kind.String(),
					"write one contract a document, with --- between them; for a list of tools, run dogwood import tools"))
			} else if !isSchemaFile(document) {
				documents = append(documents, w.withoutDisabledRules(document))
			}
		}
	}
	return documents
}

var (
	matchKey = lazy.Regexp(`(?m)(?:^|[\s{,"'])match["']?\s*:`)
	nameKey  = lazy.Regexp(`(?m)(?:^name|^[\s{]*"name")\s*:[ \t]*["']?([\pL\pN_.-]+)["']?[ \t]*(?:,|#|$)`)
)

// toolsIn guesses which tools a file that does not parse is about. It gives ""
// if it cannot tell, or if the file may hold a match document.
func toolsIn(file *source.File) []string {
	var names []string
	if file != nil && !matchKey.MatchString(file.Text) {
		for _, found := range nameKey.FindAllStringSubmatch(file.Text, -1) {
			names = append(names, found[1])
		}
	}
	if names == nil {
		return []string{""}
	}
	return names
}

// isSchemaFile reports whether a document is a JSON Schema that is kept beside the contracts for $ref.
func isSchemaFile(document *source.Node) bool {
	has := func(key string) bool { return key != "$schema" && key != "description" && document.Get(key) != nil }
	return slices.ContainsFunc([]string{"$defs", "definitions", "$id", "type", "properties"}, has) &&
		!slices.ContainsFunc(append(contract.Keys(), "match"), has)
}

func (s *contractSet) checkVersions(sorted []*Tool) {
	for i := 1; i < len(sorted); i++ {
		if first, second := sorted[i-1], sorted[i]; first.ID() == second.ID() {
			s.withhold(second.Name, second.Pos().Error("duplicate-tool", fmt.Sprintf("%s is also at %s", second.ID(), first.Pos()),
				"give this one another version, or remove it"))
		}
	}
}
