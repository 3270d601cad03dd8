package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/dogwood-cli/dogwood/internal/parallel"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// Parse reads policy files, and reports every broken policy in them. The set
// holds those that parsed; if there were errors, its programs refuse every call.
func Parse(files []*source.File) (*Set, source.Diagnostics) {
	var parsers []*parser
	for _, file := range files {
		for i, s := range split(file.Text) {
			parsers = append(parsers, &parser{statement: s, file: file, number: i + 1})
		}
	}
	parallel.EachSmall(len(parsers), func(i int) { parsers[i].parse() })

	set := &Set{}
	var problems source.Diagnostics
	first := make(map[string]*Policy, len(parsers))
	for _, p := range parsers {
		if p.policy != nil {
			if earlier := first[p.policy.ID]; earlier != nil {
				p.fail(p.annotation("id"), ruleDuplicateID,
					fmt.Sprintf("the policy at %s already has the id %q", earlier.Pos, earlier.ID), "give each policy its own @id")
			} else {
				first[p.policy.ID] = p.policy
			}
			set.Policies = append(set.Policies, p.policy)
		}
		problems = append(problems, p.problems...)
	}
	set.broken = len(problems) > 0
	return set, problems
}

// parser turns one statement into a policy.
type parser struct {
	*statement
	file   *source.File
	number int // of the statement in its file, from 1

	policy   *Policy // nil if it does not parse
	problems source.Diagnostics
}

func (p *parser) fail(at Span, rule, message, fix string) {
	p.problems = append(p.problems, at.fail(p.file, rule, message, fix))
}

// text returns the statement for cedar-go, with each carriage return made a line feed. Unlike Cedar's own parser,
// cedar-go does not end a comment at a lone carriage return, and would drop the code after one.
func (p *parser) text() string { return strings.ReplaceAll(p.span().Text(p.file), "\r", "\n") }

// syntax returns the statement as cedar-go parses it, or nil.
func (p *parser) syntax() *cedar.Policy {
	if p.limits.passed != "" {
		p.fail(p.at(len(p.tokens)-1).span(), ruleLimit, p.limits.passed,
			"split it into several policies, or put the values in a set: [1, 2, 3].contains(context.x)")
		return nil
	}
	// cedar-go accepts these, but Cedar's own tools do not.
	if i := slices.IndexFunc(p.tokens, func(t token) bool { return strings.HasPrefix(t.text, "/*") }); i >= 0 {
		p.fail(p.tokens[i].span(), ruleSyntax, "Cedar has no block comments", "start each line of the comment with //")
		return nil
	}
	var parsed cedar.Policy
	if err := parsed.UnmarshalCedar([]byte(p.text())); err != nil {
		p.explain(err)
		return nil
	}
	return &parsed
}

func (p *parser) parse() {
	parsed := p.syntax()
	if parsed == nil {
		return
	}
	tree := (*ast.Policy)(parsed.AST())
	p.policy = &Policy{
		ID:     fmt.Sprintf("%s#%d", p.file.Name, p.number),
		Forbid: tree.Effect == ast.EffectForbid,
		Pos:    p.file.At(p.span().Start),
		Span:   p.span(),
	}
	for _, a := range tree.Annotations {
		p.annotate(string(a.Key), string(a.Value))
	}
	(&locator{statement: p.statement}).policy(p.policy, tree)
	p.policy.Reach = reachOf(p.policy)
}

func (p *parser) annotate(name, value string) {
	fail := func(message, fix string) { p.fail(p.annotation(name), ruleAnnotation, message, fix) }
	switch name {
	case "id":
		if strings.TrimSpace(value) == "" {
			fail("the @id is empty", `name the policy, as in @id("refund-cap")`)
			return
		}
		p.policy.ID = value
	case "reason":
		p.policy.Reason = value
	case "suggestion":
		p.policy.Suggestion = value
	case "observe":
		if !p.policy.Forbid || value != "" {
			fail("@observe goes on a forbid, and takes no value", "write @observe before a forbid, or remove it")
		}
		p.policy.Observe = true
	case "confirm":
		switch {
		case !p.policy.Forbid:
			fail("@confirm goes on a forbid, not on a permit",
				"keep the permit, and add a forbid with @confirm for the calls that a person must approve")
		case slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value)):
			fail("@confirm cannot be turned off by its value", "remove the annotation")
		default:
			p.policy.Confirm = true
		}
	default:
		if meant := nearAnnotation(name); meant != "" {
			fail(fmt.Sprintf("@%s would be ignored, but looks like @%s", name, meant), "write @"+meant)
		}
	}
}

// annotation finds an annotation's name, or else the start of the policy.
func (p *parser) annotation(name string) Span {
	for i, t := range p.tokens {
		if t.text == "@" && p.at(i+1).text == name {
			return Span{t.start, p.at(i + 1).span().End}
		}
	}
	return p.at(0).span()
}

// nearAnnotation returns the annotation of which name is probably a misspelling. It is stricter than
// source.Nearest, because users may have annotations of their own: @region is not a typo for @reason.
func nearAnnotation(name string) string {
	name = strings.ToLower(strings.Trim(name, "_"))
	if name == "id" {
		return name
	}
	letters := func(word string) string { return string(slices.Sorted(slices.Values([]byte(word)))) }
	for _, known := range []string{"confirm", "observe", "reason", "suggestion"} {
		stem := known[:min(len(known), len("suggest"))]
		if strings.HasPrefix(name, stem) || letters(name) == letters(known) || levenshtein.ComputeDistance(clip(name), known) <= 1 {
			return known
		}
	}
	return ""
}
