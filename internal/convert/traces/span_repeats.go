package traces

import (
	"cmp"
	"slices"
	"strings"
)

// withoutRepeatedSpans gives each call once. A framework, an MCP client and its server
// each make a span for one call, and two instrumentations do so side by side.
func (t *spanTrace) withoutRepeatedSpans(byRequest map[string]*spanCall) []*spanCall {
	bySpan, byID := map[string]*spanCall{}, map[string]*spanCall{}
	for _, c := range t.ran {
		if first := bySpan[c.spanID]; first != nil && c.spanID != "" {
			c.mergeInto(first)
		} else {
			bySpan[c.spanID] = c
		}
	}
	for _, c := range t.ran {
		outer := bySpan[t.lineage.nearest(c.spanID, func(id string) bool { return bySpan[id] != nil })]
		switch twin := byID[c.id]; {
		case c.mergedInto != nil:
		case outer != nil && outer.spanID != "" && outer.mayBeSame(c):
			c.mergeInto(outer)
		case twin != nil && twin.mayBeSame(c) && twin.overlaps(c):
			c.mergeInto(twin)
		case byRequest[c.mcpRequest] != nil && byRequest[c.mcpRequest].mayBeSame(c):
			c.mergeInto(byRequest[c.mcpRequest])
		case c.id != "":
			byID[c.id] = c
		}
		if c.mcpRequest != "" {
			byRequest[c.mcpRequest] = c
		}
	}
	return slices.DeleteFunc(t.ran, func(c *spanCall) bool { return c.mergedInto != nil })
}

// mayBeSame reports whether two spans could be of the same call, since nothing that both record differs. An MCP
// client may put its server's name before the tool's name.
func (c *spanCall) mayBeSame(other *spanCall) bool {
	short, long := c.name, other.name
	if len(short) > len(long) {
		short, long = long, short
	}
	server, sameEnd := strings.CutSuffix(long, short)
	return sameEnd && (server == "" || strings.ContainsAny(server[len(server)-1:], "_-./:") && cmp.Or(c.isMCP, other.isMCP)) &&
		(c.id == other.id || c.id == "" || other.id == "" || c.isMCP || other.isMCP) &&
		(c.values == other.values || c.arguments == (extent{}) || other.arguments == (extent{}))
}

func (c *spanCall) overlaps(other *spanCall) bool {
	return !c.at.After(other.at.Add(other.duration)) && !other.at.After(c.at.Add(c.duration))
}

// mergeInto marks c as a duplicate of kept, and copies to kept what it lacks.
func (c *spanCall) mergeInto(kept *spanCall) {
	for kept.mergedInto != nil {
		kept = kept.mergedInto
	}
	if kept == c {
		return
	}
	c.mergedInto = kept
	if kept.arguments == (extent{}) {
		kept.arguments, kept.values, kept.exact, kept.digest = c.arguments, c.values, c.exact, c.digest
	}
	if kept.result == (extent{}) {
		kept.status, kept.result = cmp.Or(c.status, kept.status), c.result
	}
	kept.id = cmp.Or(kept.id, c.id)
}
