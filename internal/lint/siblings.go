package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

var forbidMissesSibling = Rule{
	ID:       "forbid-misses-sibling",
	Severity: source.Warning,
	Summary:  "a forbid on a path leaves another argument or tool of the same server open to that path",
	Check:    checkSiblings,
}

// route is an argument through which a tool can be given a file.
type route struct {
	tool     *tool
	argument string
	isPart   bool // the contract lists it under paths or shell
	isShell  bool
}

func routesOf(t *tool) (routes []route) {
	for _, path := range t.Paths {
		if missing, _ := t.Input.Shape.Missing(path.Names); missing == "" {
			routes = append(routes, route{tool: t, argument: strings.Join(path.Names, "."), isPart: true})
		}
	}
	for _, name := range tools.LikelyPaths(t.Name, t.Description, t.Input.Node) {
		if !slices.ContainsFunc(routes, func(r route) bool { return r.argument == name }) {
			routes = append(routes, route{tool: t, argument: name})
		}
	}
	if t.Shell != nil {
		routes = append(routes, route{tool: t, argument: t.Shell.Argument, isPart: true, isShell: true})
	}
	return routes
}

// textsOn returns the texts that a policy compares a route's paths with, through its argument or as a part.
func textsOn(comparands []analysis.Comparand, r route) (texts []string) {
	for _, c := range comparands {
		switch read := strings.Join(c.Path, "."); {
		case c.Text == "":
		case read == "context."+r.argument && !r.isShell,
			r.isPart && slices.Contains([]string{"context.part.path", "context.part.name", "context.part.relative"}, read):
			texts = append(texts, c.Text)
		}
	}
	return texts
}

// guarded is a route, with the texts that each forbid of its tool compares it with.
type guarded struct {
	route
	forbids map[*policy.Policy][]string
}

func checkSiblings(p *pass) {
	if p.brokenPolicies || p.brokenContracts {
		return
	}
	comparands, byUpstream := map[*policy.Policy][]analysis.Comparand{}, map[string][]guarded{}
	covers := map[*policy.Policy][]guarded{}
	for t := range p.tools() {
		routes := routesOf(t)
		if len(routes) == 0 || !t.served || analysis.AlwaysDenies(t.Policy) {
			continue
		}
		forbids := slices.DeleteFunc(analysis.Applicable(t.Policy), func(written *policy.Policy) bool { return !written.Forbid })
		for _, r := range routes {
			g := guarded{r, map[*policy.Policy][]string{}}
			for _, forbid := range forbids {
				if comparands[forbid] == nil {
					comparands[forbid] = analysis.Comparands(forbid)
				}
				if texts := textsOn(comparands[forbid], r); len(texts) > 0 {
					g.forbids[forbid], covers[forbid] = texts, append(covers[forbid], g)
				}
			}
			byUpstream[t.Upstream.Name] = append(byUpstream[t.Upstream.Name], g)
		}
	}
	for forbid, covered := range covers {
		if p.PackOf(forbid.Pos.File.Name) == nil {
			p.reportOpenRoutes(forbid, covered, byUpstream)
		}
	}
}

func (p *pass) reportOpenRoutes(forbid *policy.Policy, covered []guarded, byUpstream map[string][]guarded) {
	texts := covered[0].forbids[forbid]
	onParts := slices.Contains(forbid.Reach.Attributes, contract.PartName)
	// A forbid that leaves every read tool alone is about writing.
	aboutReads := slices.ContainsFunc(covered, func(g guarded) bool { return g.tool.Permission == contract.Read })
	var upstreams, open []string
	for _, g := range covered {
		if name := g.tool.Upstream.Name; !slices.Contains(upstreams, name) {
			upstreams = append(upstreams, name)
		}
	}
	for _, upstream := range upstreams {
		for _, g := range byUpstream[upstream] {
			// A forbid on parts names its tools on purpose. It can only miss an argument of those tools
			// that is not listed as a part.
			if onParts && (g.isPart || !analysis.InScope(forbid, g.tool.Policy)) || !aboutReads && g.tool.Permission == contract.Read || g.stops(texts) {
				continue
			}
			if name := g.argument + " of " + g.tool.Name; !slices.Contains(open, name) {
				open = append(open, name)
			}
		}
	}
	if len(open) == 0 {
		return
	}
	fix := `list each path argument under paths in its contract, and test the part: when { context has part.path && context.part.path like "..." }`
	if onParts {
		fix = "list the argument under paths in its contract"
	}
	p.report(forbid.Pos, fmt.Sprintf("%s guards %s of %s, and leaves open %s", forbid.ID, covered[0].argument, covered[0].tool.Name, wording.Some(open)), fix)
}

// stops reports whether some forbid compares the route with one of the texts.
func (g guarded) stops(texts []string) bool {
	for _, own := range g.forbids {
		if slices.ContainsFunc(own, func(text string) bool { return slices.Contains(texts, text) }) {
			return true
		}
	}
	return false
}
