package main

// This file reads the manual's Markdown, for the tests that hold it to the program.

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// manualPage is a Markdown file, split into its fenced blocks and the rest.
type manualPage struct {
	Path, Prose string
	Blocks      []manualBlock
}

type manualBlock struct{ Language, Text string }

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func readManualPage(t *testing.T, path string) manualPage {
	t.Helper()
	text, err := fs.ReadFile(os.DirFS(testenv.Root(t)), path)
	if err != nil {
		t.Fatal(err)
	}
	page := manualPage{Path: path, Prose: fencedBlock.ReplaceAllString(string(text), "")}
	for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
		page.Blocks = append(page.Blocks, manualBlock{block[1], block[2]})
	}
	return page
}

func readManual(t *testing.T) (pages []manualPage) {
	t.Helper()
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/guides/*.md", "*/README.md"} {
		paths, _ := fs.Glob(os.DirFS(testenv.Root(t)), pattern)
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			pages = append(pages, readManualPage(t, path))
		}
	}
	return pages
}

// wantShown checks that output has the shown lines, in order. "…" stands for any text in a line.
func wantShown(t *testing.T, command, output, shown string) {
	t.Helper()
	rest := output
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), "…", ".*")
		at := regexp.MustCompile("(?m)^" + pattern + "$").FindStringIndex(rest)
		if at == nil {
			t.Fatalf("%s\ndoes not print\n%sbut\n%s", command, line, output)
		}
		rest = rest[at[1]:]
	}
}
