package main

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// anchors returns the ids that GitHub gives a page's headings.
func (p manualPage) anchors() (ids []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(p.Prose, -1) {
		id := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		ids = append(ids, strings.ReplaceAll(id, " ", "-"))
	}
	return ids
}

func TestManualLinksResolve(t *testing.T) {
	for _, page := range readManual(t) {
		prose := regexp.MustCompile("`[^`]+`").ReplaceAllString(page.Prose, "code")
		for _, link := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(prose, -1) {
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page.Path
			if file != "" {
				target = path.Join(path.Dir(page.Path), file)
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(t), target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.Path, link[1])
			} else if anchor != "" && !slices.Contains(readManualPage(t, target).anchors(), anchor) {
				t.Errorf("%s links to %s, which is no heading", page.Path, link[1])
			}
		}
	}
}
