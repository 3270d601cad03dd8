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

// forCI prepares sections for a CI format. It makes each case's path relative to the top of the repository. It also
// adds a failed case to a failed section that has none, since CI systems count only cases.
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
			if c.File == "" { // GitHub does not show a finding that has no file.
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

// realPath makes a path absolute and resolves its links. If either step fails, it is skipped.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// detail returns a case's message and fix. Line breaks are kept, and other invisible characters are escaped.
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

// titled returns the case's name followed by its detail. It leaves out a name that only repeats the rule and
// position.
func (c Case) titled() string {
	if c.Message == "" || strings.HasPrefix(c.Name, c.Rule) {
		return c.detail()
	}
	return Clip(c.Name, maxCIText) + ": " + c.detail()
}
