package workspace

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// RuleMisplaced is the rule id for a file that holds rules but is in a place that is never read.
const RuleMisplaced = "file-misplaced"

var (
	// A workspace may share its top folder with a program's source, so only these folders are searched.
	ruleFolder = lazy.Regexp(`(?i)^(polic(y|ies|ys)|contracts?)$`)
	// These are an editor's or a merge's copies, files that were set aside on purpose, and prose.
	setAside = lazy.Regexp(`(?i)(\.(cedar|ya?ml|json)[^a-z].*|[~#]|\.(bak|orig|old|off|disabled|example|sample|md|rst|adoc|html))$|^readme`)
	// The start of a forbid, after any annotations on its line.
	forbid = lazy.Regexp(`(?m)(^|;)\s*(@\w+(\("(\\.|[^"\\])*"\))?\s*)*forbid\s*\(\s*principal\b`)
)

// MayHoldRules reports whether a load looks for misplaced rules in a file or folder at the top of a workspace.
func MayHoldRules(name string) bool {
	return ruleFolder.MatchString(name) || hasExtension(name, yamlExtensions) || hasExtension(name, policyExtensions)
}

// misplacedFiles reports each file that holds rules but is not read, because of its folder or extension. Ignoring it
// would allow calls that its author believes are stopped.
func misplacedFiles(files fs.FS) (problems source.Diagnostics) {
	top, _ := fs.ReadDir(files, ".") // The load reports the folders that it needs and cannot read.
	var names []string
	// A policy file at the top that has its own schema is an export for Cedar's tools.
	for _, entry := range top {
		if name := entry.Name(); ruleFolder.MatchString(name) {
			inside, _ := List(files, name)
			names = append(names, inside...)
		} else if !entry.IsDir() && name[0] != '.' && MayHoldRules(name) && !has(top, name+"schema") {
			names = append(names, name)
		}
	}
	// On a file system that ignores case, a folder named Policies is read as policies.
	isFolder := func(name, read string) bool {
		if name == read || !strings.EqualFold(name, read) || has(top, read) {
			return name == read
		}
		_, err := fs.Stat(files, read)
		return err == nil
	}
	for _, name := range names {
		folder, _, _ := strings.Cut(name, "/")
		isRead := isFolder(folder, "policies") && hasExtension(name, policyExtensions) || isFolder(folder, "contracts") && hasExtension(name, contractExtensions)
		if isRead || setAside.MatchString(path.Base(name)) {
			continue
		}
		if file, _ := source.ReadFile(files, name); file != nil {
			problems = append(problems, misplaced(file)...)
		}
	}
	return problems
}

func has(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
}

func misplaced(file *source.File) source.Diagnostics {
	fail := func(at source.Position, what, folder, extension string) source.Diagnostics {
		stem := strings.TrimSuffix(path.Base(file.Name), path.Ext(file.Name))
		return source.Diagnostics{at.Error(RuleMisplaced, file.Name+" holds "+what+", but is not read from here, so it stops nothing",
			"move it to "+folder+"/"+stem+extension+"; to set it aside, end its name with .bak")}
	}
	// A YAML file in the top folder that holds Cedar belongs to some other program.
	if path.Dir(file.Name) != "." || hasExtension(file.Name, policyExtensions) {
		if at := forbid.FindStringIndex(file.Text); at != nil {
			return fail(file.At(at[0]+strings.Index(file.Text[at[0]:], "forbid")), "a forbid", "policies", ".cedar")
		}
	}
	holds := func(cue string) bool { return strings.Contains("\n"+file.Text, cue) }
	if !slices.ContainsFunc([]string{"\nmatch:", "{match:", " match:", `"match"`, "input_schema", "inputSchema"}, holds) {
		return nil // A package manager's lock is large, and need not be parsed at every load.
	}
	documents, _ := source.Parse(file)
	for _, document := range documents {
		hasKey := func(key string) bool { return document.Get(key) != nil }
		if document.Get("match").Is(source.Map) && slices.ContainsFunc(contract.Keys(), hasKey) {
			return fail(document.Field("match").Pos, "a match document", "contracts", ".yaml")
		} else if hasKey("name") && hasKey("permission") && document.First("input_schema", "inputSchema") != nil {
			return fail(document.Pos, "a contract", "contracts", ".yaml")
		}
	}
	return nil
}
