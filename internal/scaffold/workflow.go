package scaffold

import (
	"bytes"
	_ "embed"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/dogwood-cli/dogwood/internal/workspace/gitfs"
)

//go:embed workflow.yml.tmpl
var workflowText string

// repository is the GitHub repository, as OWNER/NAME, that publishes this build.
// A release build sets it with -ldflags -X.
var repository string

var (
	release   = regexp.MustCompile(`^v\d+\.\d+\.\d+$`)
	notInSlug = regexp.MustCompile(`[^\pL\pN_.-]+`)
)

// releasedWheel returns the URL of this version's wheel for GitHub's Linux runners,
// or nothing if this build is not a release.
func releasedWheel(version string) string {
	if repository == "" || !release.MatchString(version) {
		return ""
	}
	return fmt.Sprintf("https://github.com/%s/releases/download/%s/dogwood_cli-%s-py3-none-manylinux_2_28_x86_64.whl", repository, version, version[1:])
}

// workflow goes at the top of the repository, the only place where GitHub reads one.
func workflow(dir, wheel string) (file, error) {
	folder, err := filepath.Rel(gitfs.RepositoryTop(dir), dir)
	if err != nil {
		return file{}, err
	}
	values := struct{ Name, Folder, Wheel string }{"dogwood", filepath.ToSlash(folder), wheel}
	up := ""
	if folder != "." {
		values.Name += "-" + notInSlug.ReplaceAllString(values.Folder, "-")
		up = strings.Repeat("../", strings.Count(values.Folder, "/")+1)
	}
	if strings.Contains(values.Folder, "${{") {
		return file{}, fmt.Errorf("a workflow would read the folder name %q as an expression; choose another", values.Folder)
	}
	var text bytes.Buffer
	err = template.Must(template.New("").Delims("[[", "]]").Parse(workflowText)).Execute(&text, values)
	return file{up + ".github/workflows/" + values.Name + ".yml", text.Bytes()}, err
}
