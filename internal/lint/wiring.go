package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var invalidMock = Rule{
	ID:       "invalid-mock",
	Severity: source.Warning,
	Summary:  "a mock's result fails output_schema",
	Check:    eachTool(checkMocks),
}

var unknownUpstream = Rule{
	ID:       "unknown-upstream",
	Severity: source.Error,
	Summary:  "a contract names an upstream that the settings do not list",
	Check:    checkUpstreams,
}

var upstreamUnknownArgument = Rule{
	ID:       "upstream-unknown-argument",
	Severity: source.Error,
	Summary:  "an upstream's path, query or body names an argument that the tool does not have",
	Check:    eachTool(checkRoute),
}

var unmatchedPattern = Rule{
	ID:       "unmatched-pattern",
	Severity: source.Error,
	Summary:  "a pattern among an agent's tools matches none",
	Check:    checkPatterns,
}

var rateLimitConflict = Rule{
	ID:       "rate-limit-conflict",
	Severity: source.Warning,
	Summary:  "tools share a rate_limit_key and not its rate",
	Check:    checkRateLimits,
}

func checkMocks(p *pass, t *tool) {
	for _, mock := range t.Mocks {
		result := mock.Node.Get("result")
		if result == nil || t.Output == nil || t.Output.Validate(result.Value(), nil) == nil {
			continue
		}
		value := result.Value()
		if held, err := jsonvalue.Parse([]byte(text(result))); err == nil {
			value = held // A result that is text holding JSON is that JSON.
		}
		if t.ErrorWhen != nil {
			// An error result need not fit the schema. If error_when cannot be evaluated without a
			// call, the mock may be one.
			scope := &expr.Scope{Variables: expr.Variables{Result: value, Vars: p.Settings.Vars, Facts: jsonvalue.Object{}}}
			if isError, err := t.ErrorWhen.Holds(scope); isError || err != nil {
				continue
			}
		}
		if problem := firstProblem(t.ValidateResult(value, nil)); problem != "" {
			p.report(result.Pos, "a mock of "+t.Name+" fails output_schema, so the call would be OUTPUT_INVALID", "change the result or the schema: "+problem)
		}
	}
}

func checkUpstreams(p *pass) {
	if p.brokenSettings {
		return
	}
	var known []string
	for _, upstream := range p.Settings.Upstreams {
		known = append(known, upstream.Name)
	}
	mentioned := wordSet{}
	for t := range p.tools() {
		name := t.Upstream.Name
		if name == "" || slices.Contains(known, name) {
			continue
		}
		at, add := t.Upstream.Pos, "add "+name+" to upstreams in dogwood.yaml"
		if known != nil {
			p.report(at, "there is no upstream "+name, p.suggest(name, known, add+", which has "+series(known)))
		} else if !mentioned[name] { // Freshly imported contracts all lack the same upstream, so one warning is enough.
			mentioned[name] = true
			p.reportAs(source.Warning, at, "the settings list no upstreams, so the gateway cannot run the tools of "+name, add)
		}
	}
}

var pathArgument = lazy.Regexp(`\{([^{}]+)\}`)

func checkRoute(p *pass, t *tool) {
	route := t.Node.Get("upstream")
	check := func(key, name string, at source.Position) {
		if missing, known := t.Input.Shape.Missing([]string{name}); missing != "" {
			p.report(at, fmt.Sprintf("upstream.%s names %s, and %s has no such argument", key, name, t.Name), source.Suggest(name, known))
		}
	}
	if path := route.Get("path"); text(path) != "" {
		for _, found := range pathArgument.FindAllStringSubmatch(path.Text, -1) {
			check("path", found[1], positionOf(path.Pos, path.Text, found[0]))
		}
	}
	for _, key := range []string{"query", "body"} {
		for _, name := range listed(route.Get(key)) {
			check(key, name.Text, name.Pos)
		}
	}
	for _, header := range t.Upstream.Headers {
		if header.Argument != "" {
			check("headers", header.Argument, route.Get("headers").Pos)
		}
	}
	if styles := route.Get("query_styles"); styles.Is(source.Map) {
		for _, field := range styles.Fields {
			check("query_styles", field.Name, field.Pos)
		}
	}
}

func checkPatterns(p *pass) {
	if p.brokenContracts {
		return
	}
	for _, agent := range p.Settings.Agents {
		for _, choice := range agent.Tools {
			named := func(t *tool) bool { return contract.MatchName(choice.Pattern, t.Name) }
			switch {
			case !contract.IsPattern(choice.Pattern): // The load has checked it.
			case !slices.ContainsFunc(p.all, named):
				fix := "correct the pattern, or remove it"
				if nearest := p.nearest(strings.Trim(choice.Pattern, "*"), p.names); nearest != "" {
					fix += "; the nearest tool is " + nearest
				}
				p.report(choice.Pos, fmt.Sprintf("%s, among the tools of %s, matches no tool", choice.Pattern, agent.ID), fix)
			case !slices.ContainsFunc(p.all, func(t *tool) bool { return named(t) && choice.Pin.Matches(t.Version) }):
				p.report(choice.Pos, fmt.Sprintf("no tool that matches %s has a version %s", choice.Pattern, choice.Pin), "pin a version that exists, or remove the pin")
			}
		}
	}
}

func checkRateLimits(p *pass) {
	first := map[string]*tool{}
	for t := range p.tools() {
		other := first[t.RateLimitKey]
		switch {
		case t.RateLimitKey == "":
		case other == nil:
			first[t.RateLimitKey] = t
		case other.RateLimit.Rate != t.RateLimit.Rate || other.RateLimit.Burst != t.RateLimit.Burst:
			p.report(t.key("rate_limit_key"),
				fmt.Sprintf("%s and %s share the bucket %s, with rates of %v and %v and bursts of %v and %v", t.ID(), other.ID(), t.RateLimitKey,
					t.RateLimit.Rate, other.RateLimit.Rate, t.RateLimit.Burst, other.RateLimit.Burst),
				"give both the same rate_limit; a match document can set it once")
		}
	}
}
