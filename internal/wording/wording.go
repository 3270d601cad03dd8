// Package wording formats counts, lists, names and changed text for messages.
package wording

import (
	"strconv"
	"strings"
)

// Clip keeps the first characters of a text, and marks a cut with "…".
func Clip(text string, characters int) string {
	for at := range text {
		if characters--; characters < 0 {
			return text[:at] + "…"
		}
	}
	return text
}

// Count writes a number with its noun: 1 call, 2 calls, 3 policies.
func Count(n int, noun string) string {
	if stem, ok := strings.CutSuffix(noun, "cy"); ok && n != 1 {
		noun = stem + "cies"
	} else if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const shown = 5
	if len(names) > shown {
		return strings.Join(names[:shown], ", ") + " and " + strconv.Itoa(len(names)-shown) + " more"
	}
	return strings.Join(names, ", ")
}
