package shell

import (
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/lazy"
)

var (
	wildcard       = lazy.Regexp(`(^|[^\\])(\\\\)*([*?]|\[.+\])`)
	hiddenWildcard = lazy.Regexp(`(^|/)\.[^/]*[*?\[]`)
	someOfType     = lazy.Regexp(`^[\w*-][\w.-]*\*[\w.*-]*\.\w+$`)
	oneType        = lazy.Regexp(`^\*(\.[\w+-]+)+$`)
)

// glob returns the words that a field's wildcards give.
func (r *reader) glob(w *world, f field) []word {
	if !f.globs || !f.known() || strings.HasPrefix(f.text, "-") || !wildcard.MatchString(f.pattern) || isURL(f.text) {
		return []word{f.word}
	}
	if r.hasOddGlobs {
		return []word{{text: f.text, match: unsure, splits: true}}
	}
	var matches []string
	prefix := ""
	if !guard.Rooted(f.text) {
		prefix = guard.Join(w.dir, "")
	}
	if f.match <= standIn && (w.dir != "" || guard.Rooted(f.text)) {
		matches = r.matches(pattern.QuoteMeta(prefix, 0) + f.pattern)
	}
	// An earlier part of the command may yet bring a hidden file, as git stash pop would.
	if matches == nil || len(matches) == 0 && hiddenWildcard.MatchString(f.text) {
		f.match = max(f.match, matchOf(f.text))
		f.splits = f.match == unsure
	}
	if len(matches) == 0 {
		return []word{f.word}
	}
	words := make([]word, len(matches))
	for i, name := range matches {
		words[i] = f.with(strings.TrimPrefix(name, prefix))
	}
	r.spend(len(words))
	return words
}

// matches returns nil if a pattern cannot be expanded.
func (r *reader) matches(glob string) []string {
	matches, asked := r.globs[glob]
	if !asked && len(glob) <= longestPath && !inNamedFolder(glob) {
		if found, expanded := r.disk(glob); expanded {
			matches = append([]string{}, found...)
		}
		r.globs[glob] = matches
	}
	return matches
}

// matchOf says what a pattern that was not expanded stands for.
func matchOf(glob string) match {
	elements := strings.Split(strings.TrimSuffix(glob, "/"), "/")
	m := exact
	for i, element := range elements {
		switch {
		case element == "*" || element == "**":
			m = anyFile
		case oneType.MatchString(element) && i == len(elements)-1:
			m = ofType
		case someOfType.MatchString(element) && i == len(elements)-1:
			m = anyFile
		case strings.ContainsAny(element, "*?["):
			return unsure
		case m == anyFile: // It is a known name in any folder.
			m = ofType
		}
	}
	return m
}

// named returns words for the files at any depth under a folder whose names match a pattern.
// Here a wildcard also matches a leading dot, so *.env stands for .env too.
func named(folder word, glob string) []word {
	at := func(name string, m match) word {
		return word{text: strings.TrimSuffix(folder.text, "/") + "/**/" + name, match: max(folder.match, m)}
	}
	m := matchOf(glob)
	if m == unsure && !strings.ContainsAny(glob, "?[") && !strings.HasPrefix(glob, ".") {
		m = anyFile
	}
	words := []word{at(glob, max(m, ofType))}
	if shortest := strings.ReplaceAll(glob, "*", ""); shortest != glob && strings.Trim(shortest, ".") != "" {
		words = append(words, at(shortest, ofType))
	}
	return words
}
