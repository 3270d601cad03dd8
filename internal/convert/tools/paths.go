package tools

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var (
	wordStart = lazy.Regexp(`([a-z])([A-Z])`)
	pathName  = lazy.Regexp(`^((.+_)?(file_?paths?|dirs?|directory|directories)|cwd|` +
		`((source|src|destination|dest|target|input|output|old|new|from|to|relative|absolute|local|repo|project|folder|dir|root|base|save)_)?paths?)$`)
	// vagueName matches the arguments that are paths only if the tool's name or description mentions files.
	vagueName     = lazy.Regexp(`^(source|src|destination|dest|target|from|to|files?|file_?names?|folder)$`)
	speaksOfFiles = lazy.Regexp(`(?i)^(move|copy|rename|read|write|edit|delete|create|add)s?\b.*\b(file|director)`)
	// A tool with one of these arguments works on remote files, so its paths are not local ones.
	remoteName = lazy.Regexp(`^(owner|repo|repository|bucket|bucket_name|project_id|drive_id|method)$`)
	notAPath   = lazy.Regexp(`(?i)\b(url|xpath|json ?path|endpoint|route)\b`)
)

// pathArguments returns the arguments of an MCP tool that hold local file paths, by their names and descriptions.
func pathArguments(tool Tool) []string {
	if hasPartArgument(tool) {
		return nil
	}
	return likelyPaths(tool)
}

// hasPartArgument reports whether the tool has an argument with the name that policies use for each path,
// context.part.
func hasPartArgument(tool Tool) bool {
	return slices.ContainsFunc(tool.Input.Get("properties").Entries(), func(f source.Field) bool { return strings.EqualFold(f.Name, contract.PartName) })
}

func likelyPaths(tool Tool) []string {
	if !tool.IsMCP {
		return nil
	}
	return LikelyPaths(tool.Name, tool.Description, tool.Input)
}

var nameToWords = strings.NewReplacer("_", " ", "-", " ")

// LikelyPaths returns the arguments of a tool that seem to hold local file paths.
func LikelyPaths(name, description string, input *source.Node) []string {
	return pathsIn(input, speaksOfFiles.MatchString(nameToWords.Replace(name)) || speaksOfFiles.MatchString(description))
}

func pathsIn(object *source.Node, aboutFiles bool) (paths []string) {
	for _, property := range object.Get("properties").Entries() {
		name := strings.ToLower(wordStart.ReplaceAllString(property.Name, "${1}_$2"))
		value, description := cmp.Or(property.Value.Get("items"), property.Value), property.Value.Get("description").Scalar()
		switch {
		case remoteName.MatchString(name):
			return nil
		case strings.ContainsAny(property.Name, ".*"): // The dotted syntax of paths cannot name it.
		case value.Get("properties") != nil:
			for _, inner := range pathsIn(value, aboutFiles) {
				paths = append(paths, property.Name+"."+inner)
			}
		case !isFreeText(value) || notAPath.MatchString(description):
		case pathName.MatchString(name), vagueName.MatchString(name) && (aboutFiles || strings.Contains(description, " save")):
			paths = append(paths, property.Name)
		}
	}
	return paths
}

// isFreeText reports whether a schema is for a string that is not an enum or a URL. The string may be nullable, which
// is how Python's servers write an optional one.
func isFreeText(value *source.Node) bool {
	return value.Get("enum") == nil && !strings.HasPrefix(value.Get("format").Scalar(), "ur") && schema.NamesType(value, "string") || slices.ContainsFunc(value.Get("anyOf").Elements(), isFreeText)
}
