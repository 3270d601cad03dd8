package source

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Ranked returns up to n of the known names, the most like name first. Case
// and separators do not count, so maxRows is nearest to max_rows.
func Ranked(name string, known []string, n int) []string {
	distances := make(map[string]int, len(known))
	for _, candidate := range known {
		distances[candidate] = levenshtein.ComputeDistance(fold(name), fold(candidate))
	}
	ranked := slices.Clone(known)
	slices.SortFunc(ranked, func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	ranked = slices.Compact(ranked)
	return ranked[:min(n, len(ranked))]
}

// Nearest returns the known name that was probably meant, or "".
func Nearest(name string, known []string) string {
	name = fold(name)
	nearest, least := "", math.MaxInt
	for _, candidate := range known {
		folded := fold(candidate)
		allowed := min(least, max(2, utf8.RuneCountInString(candidate)/3))
		if gap := utf8.RuneCountInString(folded) - utf8.RuneCountInString(name); max(gap, -gap) > allowed {
			continue
		}
		if distance := levenshtein.ComputeDistance(name, folded); distance <= allowed && (distance < least || candidate < nearest) {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Suggest returns the fix for an unknown name. It offers the nearest known name, or lists
// the choices if none is near.
func Suggest(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return "write " + nearest
	}
	const shown = 12
	switch {
	case len(known) == 0:
		return "remove it"
	case len(known) > shown:
		return "use a known one, such as " + strings.Join(Ranked(name, known, shown), ", ")
	}
	return "use one of " + strings.Join(known, ", ")
}

func fold(name string) string {
	const longest = 200 // Comparing is quadratic, and a model may send a name of any length.
	return separators.Replace(strings.ToLower(name[:min(len(name), longest)]))
}
