package report

import (
	"regexp"
	"slices"
	"strings"

	linediff "github.com/rogpeppe/go-internal/diff"

	"github.com/dogwood-cli/dogwood/internal/diff"
)

var sentenceEnd = regexp.MustCompile(`([.!?]) +|([。！？])`)

// oldAndNew shows a change's old and new text as the lines that went, after -, and those
// that came, after +. It gives none if the message already has both texts whole.
func oldAndNew(change *diff.Change) (lines []string) {
	if !change.IsProse() && strings.Contains(change.Message, change.Old) && strings.Contains(change.Message, change.New) {
		return nil
	}
	split := func(text string) (split []byte) {
		if change.IsProse() {
			text = sentenceEnd.ReplaceAllString(text, "$1$2\n")
		}
		// No part is clipped, since an order to the model could stand at the end of a long line.
		const longest = 200
		for line := range strings.Lines(text) {
			for part := range slices.Chunk([]rune(strings.TrimSpace(line)), longest) {
				split = append(split, string(part)+"\n"...)
			}
		}
		return split
	}
	_, hunks, _ := strings.Cut(string(linediff.Diff("old", split(change.Old), "new", split(change.New))), "\n@@")
	for line := range strings.SplitSeq(hunks, "\n") {
		if strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+") {
			lines = append(lines, line[:1]+" "+line[1:])
		}
	}
	return lines
}
