package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

var (
	// addingKeys hold lists, to which every document adds.
	addingKeys = []string{"rules", "result_rules", "labels", "remember", "sensitive_fields", "paths", "groups"}
	// namedKeys hold maps, each of whose entries is chosen by itself.
	namedKeys = []string{"derive", "totals", "output"}
)

// The ranks of the documents that give one key, from the weakest. A name comes before the
// workspace, so that a broad default there does not undo what a pack says of one tool.
const (
	packPattern = iota
	workspacePattern
	packName
	packContract
	workspaceName
	workspaceContract
)

// offer is one document's value for a key.
type offer struct {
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

// offers returns the keys of the tool's own document, and then those of the match documents.
func (r *reader) offers(c *Contract, matches []*Match) []offer {
	rank := workspaceContract
	if r.loader.inPack(c.Own) {
		rank = packContract
	}
	offers := offersOf(c.Own.Fields, rank)
	for _, m := range matches {
		offers = append(offers, offersOf(slices.DeleteFunc(slices.Clone(m.Node.Fields), func(field source.Field) bool {
			return field.Name == "match" || field.Name == "$schema" || strings.HasPrefix(field.Name, "x-") || field.Value.Absent()
		}), r.rankOf(c, m))...)
	}
	return offers
}

func offersOf(fields []source.Field, rank int) []offer {
	offers := make([]offer, len(fields))
	for i, field := range fields {
		offers[i] = offer{field, rank}
	}
	return offers
}

// merge returns the tool's own document with the keys of the match documents.
func merge(r *reader, c *Contract, matches []*Match) *source.Node {
	return mapOf(c.Own.Pos, r.offers(c, matches), func(offers []offer) source.Field {
		merged := offers[0].Field
		switch {
		case slices.Contains(addingKeys, merged.Name):
			merged.Value = &source.Node{Kind: source.List, Pos: merged.Value.Pos}
			for _, one := range offers {
				merged.Value.Items = append(merged.Value.Items, r.List(one.Value)...)
			}
		case slices.Contains(namedKeys, merged.Name):
			var entries []offer
			for _, one := range offers {
				entries = append(entries, offersOf(r.Fields(one.Value), one.rank)...)
			}
			merged.Value = mapOf(merged.Value.Pos, entries, func(offers []offer) source.Field { return r.strongest(c, offers) })
		default:
			merged = r.strongest(c, offers)
		}
		return merged
	})
}

// mapOf makes a map of the offers. Where several give a key a value, combine makes one of them.
func mapOf(at source.Position, offers []offer, combine func([]offer) source.Field) *source.Node {
	merged := &source.Node{Kind: source.Map, Pos: at}
	given := map[string][]offer{}
	for _, one := range offers {
		if merged.Field(one.Name) == nil {
			merged.Fields = append(merged.Fields, one.Field)
		}
		if !one.Value.Absent() {
			given[one.Name] = append(given[one.Name], one)
		}
	}
	for i, field := range merged.Fields {
		if offers := given[field.Name]; len(offers) == 1 {
			merged.Fields[i] = offers[0].Field
		} else if len(offers) > 1 {
			merged.Fields[i] = combine(offers)
		}
	}
	return merged
}

// strongest returns the offer of the highest rank. Others of that rank must agree with it.
func (r *reader) strongest(c *Contract, offers []offer) source.Field {
	best := slices.MaxFunc(offers, func(a, b offer) int { return a.rank - b.rank })
	for _, other := range offers {
		if other.rank == best.rank && !other.Value.Equal(best.Value) {
			r.Fail(other.Pos, "match", fmt.Sprintf("%s gets one %s here and another at %s", c.Name, other.Name, best.Pos),
				"narrow one match, or set "+other.Name+" in the tool's own contract")
		}
	}
	return best.Field
}
