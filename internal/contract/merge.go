package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

var (
	// listKeys hold lists. The lists of all the documents are concatenated.
	listKeys = []string{"rules", "result_rules", "labels", "remember", "sensitive_fields", "paths", "groups"}
	// mapKeys hold maps. They are merged entry by entry.
	mapKeys = []string{"derive", "totals", "output"}
)

// When several documents set a key, the one of the highest rank wins. These are the ranks, lowest first. A pack's
// document that names the tool outranks a pattern in the workspace, so that a broad default there does not undo what
// the pack says of one tool.
const (
	packPattern = iota
	workspacePattern
	packName
	packContract
	workspaceName
	workspaceContract
)

// candidate is one document's value for a key.
type candidate struct {
	source.Field
	rank int
}

func (r *reader) rankOf(c *Contract, m *Match) int {
	named := slices.ContainsFunc(m.tools, func(tool toolPattern) bool { return tool.glob == c.Name && tool.pin.Matches(c.Version) })
	switch inPack := r.loader.inPack(m.Node); {
	case named && inPack:
		return packName
	case named:
		return workspaceName
	case inPack:
		return packPattern
	}
	return workspacePattern
}

// candidates returns the keys of the tool's own document, and then those of the match documents.
func (r *reader) candidates(c *Contract, matches []*Match) []candidate {
	rank := workspaceContract
	if r.loader.inPack(c.Own) {
		rank = packContract
	}
	candidates := candidatesOf(c.Own.Fields, rank)
	for _, m := range matches {
		candidates = append(candidates, candidatesOf(slices.DeleteFunc(slices.Clone(m.Node.Fields), func(field source.Field) bool {
			return field.Name == "match" || field.Name == "$schema" || strings.HasPrefix(field.Name, "x-") || field.Value.Absent()
		}), r.rankOf(c, m))...)
	}
	return candidates
}

func candidatesOf(fields []source.Field, rank int) []candidate {
	candidates := make([]candidate, len(fields))
	for i, field := range fields {
		candidates[i] = candidate{field, rank}
	}
	return candidates
}

// merge returns the tool's own document with the keys of the match documents.
func merge(r *reader, c *Contract, matches []*Match) *source.Node {
	return mapOf(c.Own.Pos, r.candidates(c, matches), func(candidates []candidate) source.Field {
		merged := candidates[0].Field
		switch {
		case slices.Contains(listKeys, merged.Name):
			merged.Value = &source.Node{Kind: source.List, Pos: merged.Value.Pos}
			for _, one := range candidates {
				merged.Value.Items = append(merged.Value.Items, r.List(one.Value)...)
			}
		case slices.Contains(mapKeys, merged.Name):
			var entries []candidate
			for _, one := range candidates {
				entries = append(entries, candidatesOf(r.Fields(one.Value), one.rank)...)
			}
			merged.Value = mapOf(merged.Value.Pos, entries, func(candidates []candidate) source.Field { return r.highestRanked(c, candidates) })
		default:
			merged = r.highestRanked(c, candidates)
		}
		return merged
	})
}

// mapOf makes a map of the candidates. If several have a value for one key, combine merges them.
func mapOf(at source.Position, candidates []candidate, combine func([]candidate) source.Field) *source.Node {
	merged := &source.Node{Kind: source.Map, Pos: at}
	given := map[string][]candidate{}
	for _, one := range candidates {
		if merged.Field(one.Name) == nil {
			merged.Fields = append(merged.Fields, one.Field)
		}
		if !one.Value.Absent() {
			given[one.Name] = append(given[one.Name], one)
		}
	}
	for i, field := range merged.Fields {
		if candidates := given[field.Name]; len(candidates) == 1 {
			merged.Fields[i] = candidates[0].Field
		} else if len(candidates) > 1 {
			merged.Fields[i] = combine(candidates)
		}
	}
	return merged
}

// highestRanked returns the candidate of the highest rank. It is an error if another of that rank has a different
// value.
func (r *reader) highestRanked(c *Contract, candidates []candidate) source.Field {
	best := slices.MaxFunc(candidates, func(a, b candidate) int { return a.rank - b.rank })
	for _, other := range candidates {
		if other.rank == best.rank && !other.Value.Equal(best.Value) {
			r.Fail(other.Pos, "match", fmt.Sprintf("%s gets one %s here and another at %s", c.Name, other.Name, best.Pos),
				"narrow one match, or set "+other.Name+" in the tool's own contract")
		}
	}
	return best.Field
}
