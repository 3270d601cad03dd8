package diff

import (
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func (p pair) upstream() {
	route := func(tool *workspace.Tool) string {
		u := tool.Upstream
		u.Pos, u.Query = source.Position{}, asSet(u.Query)
		return fmt.Sprintf("%+v", u)
	}
	if route(p.old) == route(p.new) {
		return
	}
	// What was reviewed as one operation may now be another.
	r := direction(p.old.Upstream.Name != "", p.new.Upstream.Name != "", upstreamChanged, routeChanged, routeChanged)
	p.changed(r, "upstream", textOf(p.old.Node.Get("upstream"), ""), textOf(p.new.Node.Get("upstream"), ""))
}

// cache lets only a shorter cache time pass the gate. Even that fails if the tool remembers facts, because fresher
// facts can change decisions.
func (p pair) cache() {
	switch was, is := p.old.Cache, p.new.Cache; {
	case was == is:
	case is < was && len(slices.Concat(p.old.Remember, p.new.Remember)) == 0:
		p.changed(loadReduced, "cache", was, is)
	default:
		p.changed(loadRaised, "cache", was, is)
	}
}

func (s subject) rateLimit(path string, was, is contract.RateLimit) {
	describe := func(limit contract.RateLimit) string {
		if limit.Rate == 0 {
			return ""
		}
		return fmt.Sprintf("%v a second in bursts of %v", limit.Rate, limit.Burst)
	}
	switch {
	case describe(was) == describe(is):
	case was.Rate == 0 || is.Rate != 0 && is.Rate <= was.Rate && is.Burst <= was.Burst:
		s.changed(loadReduced, path, describe(was), describe(is))
	default:
		s.changed(loadRaised, path, describe(was), describe(is))
	}
}
