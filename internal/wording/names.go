package wording

import (
	"strconv"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

var notIdentifier = lazy.Regexp(`[^A-Za-z0-9_-]+`)

// Identifier reduces a text to the characters that every provider allows in a tool's name, and to at most longest
// bytes.
func Identifier(text string, longest int) string {
	text = strings.Trim(notIdentifier.ReplaceAllString(text, "_"), "_")
	return text[:min(len(text), longest)]
}

// Names hands out unique names.
type Names map[string]bool

// Take returns the stem, with the separator and a number after it if it was taken before.
func (taken Names) Take(stem, separator string) string {
	name := stem
	for n := 2; taken[name]; n++ {
		name = stem + separator + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}
