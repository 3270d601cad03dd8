package scaffold

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/workspace/gitfs"
)

//go:embed workflow.yml.tmpl
var workflowText string

// repository is the GitHub repository, as OWNER/NAME, that publishes this build.
// A release build sets it with -ldflags -X.
var repository string

var (
	release   = lazy.Regexp(`^v\d+\.\d+\.\d+$`)
	notInSlug = lazy.Regexp(`[^\pL\pN_.-]+`)
)

// releasedWheel returns the URL of this version's wheel for GitHub's Linux runners,
// or nothing if this build is not a release.
func releasedWheel(version string) string {
	if repository == "" || !release.MatchString(version) {
		return ""
	}
	return fmt.Sprintf("https://github.com/%s/releases/download/%s/dogwood_cli-%s-py3-none-manylinux_2_28_x86_64.whl", repository, version, version[1:])
}

// workflow returns the GitHub Actions workflow. Its path is at the top of the repository, the only place where GitHub
// reads one.
func workflow(dir, wheel string) (file, error) {
	folder, err := filepath.Rel(gitfs.RepositoryTop(dir), dir)
	if err != nil {
		return file{}, err
	}
	name, up := "dogwood", ""
	if folder = filepath.ToSlash(folder); folder != "." {
		name += "-" + notInSlug.ReplaceAllString(folder, "-")
		up = strings.Repeat("../", strings.Count(folder, "/")+1)
	}
	if strings.Contains(folder, "${{") {
		return file{}, fmt.Errorf("a workflow would read the folder name %q as an expression; choose another", folder)
	}
	orWheel := ""
	if wheel != "" {
		orWheel = " || '" + wheel + "'"
	}
	text := strings.NewReplacer("[[name]]", strconv.Quote(name), "[[folder]]", strconv.Quote(folder), "[[or wheel]]", orWheel).Replace(workflowText)
	return file{up + ".github/workflows/" + name + ".yml", []byte(text)}, nil
}
