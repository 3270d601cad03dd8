package report

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/gitfs"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

// maxCIText bounds one message, which may quote a model's arguments.
const maxCIText = 2000

// forCI gives the cases their paths from the top of the repository. A section
// that failed gets a failed case if it has none, since CI systems count only those.
func forCI(sections []Section, workspaceDir string) []Section {
	top, paths := gitfs.RepositoryTop(realPath(workspaceDir)), map[string]string{}
	sections = slices.Clone(sections)
	for i := range sections {
		section := &sections[i]
		section.Cases = slices.Clone(section.Cases)
		if !section.OK && !section.Skipped && !slices.ContainsFunc(section.Cases, func(c Case) bool { return c.Outcome == Failed }) {
			section.Cases = append(section.Cases, Case{Name: section.Name, Outcome: Failed, Message: section.Summary})
		}
		for j := range section.Cases {
			c := &section.Cases[j]
			c.Rule = cmp.Or(c.Rule, section.Name)
			c.Name = cmp.Or(c.Name, c.Rule)
			if c.File == "" { // GitHub shows no finding that lacks a place.
				c.File, c.Line, c.Column = settings.File, 0, 0
			}
			if _, known := paths[c.File]; !known {
				paths[c.File] = pathFrom(top, workspaceDir, c.File)
			}
			c.File = paths[c.File]
		}
	}
	return sections
}

func pathFrom(top, workspaceDir, file string) string {
	full := workspace.Resolve(realPath(workspaceDir), filepath.FromSlash(file))
	if _, err := os.Stat(full); err == nil {
		full = realPath(full)
	} else if _, err := os.Stat(file); err == nil { // It was named on the command line.
		full = realPath(file)
	}
	if relative, err := filepath.Rel(top, full); err == nil && filepath.IsLocal(relative) {
		full = relative
	}
	return filepath.ToSlash(full)
}

// realPath is absolute and free of links, as far as that can be had.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// detail is a case's message and fix, with line breaks kept and all else that
// is not visible escaped.
func (c Case) detail() string {
	text := cmp.Or(c.Message, c.Name)
	if c.Fix != "" {
		text += "\nfix: " + c.Fix
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Clip(line, maxCIText)
	}
	return strings.Join(lines, "\n")
}

// titled is detail after the case's name, unless the name only repeats its rule and place.
func (c Case) titled() string {
	if c.Message == "" || strings.HasPrefix(c.Name, c.Rule) {
		return c.detail()
	}
	return Clip(c.Name, maxCIText) + ": " + c.detail()
}
