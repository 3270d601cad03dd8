package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
)

// asSet returns the items in order, each once.
func asSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// without returns the items of a that b lacks, in order.
func without(a, b []string) []string {
	b = asSet(b)
	return slices.DeleteFunc(asSet(a), func(item string) bool { _, found := slices.BinarySearch(b, item); return found })
}

// listed names the first few items.
func listed(items []string) string {
	const shown = 5
	var names []string
	for _, item := range items[:min(len(items), shown)] {
		names = append(names, clip(item))
	}
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(items)-shown)
	}
	return strings.Join(names, ", ")
}

// clip puts text on one short line.
func clip(text string) string {
	const longest = 80
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > longest {
		return string(line[:longest]) + "…"
	}
	return string(line)
}

// celToken matches a comment, a raw string, a string, a word or any other character.
var celToken = regexp.MustCompile(`(?s)//[^\n]*` +
	`|[bB]?[rR][bB]?(?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')` +
	`|"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'` +
	"|`[^`]*`" + `|\w+|\S`)

// meaning is an expression without its comments and layout; "" if it is absent.
func meaning(e *contract.Expr) string {
	if e == nil {
		return ""
	}
	tokens := celToken.FindAllString(e.Source, -1)
	return strings.Join(slices.DeleteFunc(tokens, func(token string) bool { return strings.HasPrefix(token, "//") }), " ")
}

// meanings is meaning, for the parts of one definition.
func meanings(settings string, expressions ...*contract.Expr) string {
	parts := []string{settings}
	for _, e := range expressions {
		parts = append(parts, meaning(e))
	}
	return fmt.Sprintf("%q", parts)
}
