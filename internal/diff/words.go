package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/wording"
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
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = clip(item)
	}
	return wording.Some(names)
}

// clip puts text on one short line.
func clip(text string) string { return wording.Clip(strings.Join(strings.Fields(text), " "), 80) }

// celToken matches a comment, a raw string, a string, a word or any other character.
var celToken = regexp.MustCompile(`(?s)//[^\n]*` +
	`|[bB]?[rR][bB]?(?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')` +
	`|"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'` +
	"|`[^`]*`" + `|\w+|\S`)

// meaning is an expression without its comments and layout; "" if it is absent.
func meaning(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	tokens := celToken.FindAllString(e.Source, -1)
	return strings.Join(slices.DeleteFunc(tokens, func(token string) bool { return strings.HasPrefix(token, "//") }), " ")
}

// quotes reports whether an expression has a name as a string, as in "note" in args.
func quotes(e *expr.Expr, name string) bool {
	return strings.Contains(e.Source, `"`+name+`"`) || strings.Contains(e.Source, "'"+name+"'")
}

// spells reports whether an expression has a name as a field or as a string.
func spells(e *expr.Expr, name string) bool {
	return quotes(e, name) || e.Spells(name)
}

// meanings is meaning, for the parts of one definition.
func meanings(settings string, expressions ...*expr.Expr) string {
	parts := []string{settings}
	for _, e := range expressions {
		parts = append(parts, meaning(e))
	}
	return fmt.Sprintf("%q", parts)
}
