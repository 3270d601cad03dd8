package wording

import (
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

var sentenceEnd = lazy.Regexp(`([.!?]) +|([。！？])`)

// ChangedSentences is ChangedLines for prose, in which a paragraph is often one line.
func ChangedSentences(was, is string) []string {
	return ChangedLines(sentenceEnd.ReplaceAllString(was, "$1$2\n"), sentenceEnd.ReplaceAllString(is, "$1$2\n"))
}

// ChangedLines returns the removed lines, prefixed with "- ", and the added lines, prefixed with "+ ". A long line is
// split into several and never clipped, since the change may be at its end.
func ChangedLines(was, is string) (changed []string) {
	const longest = 200
	split := func(text string) (lines []byte) {
		for line := range strings.Lines(text) {
			for part := range slices.Chunk([]rune(strings.TrimSpace(line)), longest) {
				lines = append(lines, string(part)+"\n"...)
			}
		}
		return lines
	}
	_, hunks, _ := strings.Cut(string(diff.Diff("was", split(was), "is", split(is))), "\n@@")
	for line := range strings.SplitSeq(hunks, "\n") {
		if strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+") {
			changed = append(changed, line[:1]+" "+line[1:])
		}
	}
	return changed
}
