package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// nouns name the nodes of some keys. Any other goes by its key.
var nouns = map[string]string{
	"rules": "the rule", "result_rules": "the result rule", "labels": "the label",
	"derive": "the derived value", "totals": "the total", "paths": "the path argument",
	"owner": "the owner check", "tenant": "the tenant check", "sql": "the SQL guard", "shell": "the shell guard",
}

// checks compares the checks of two contracts. It pairs them by content first, and then pairs the rest by name.
func (p pair) checks() {
	index := func(ws *workspace.Workspace, tool *workspace.Tool) map[string]*graph.Node {
		nodes := map[string]*graph.Node{}
		for _, n := range slices.Backward(ws.Graph.Nodes(tool.Contract)) {
			if n.IsCheck() && n.Key != "confirm" && n.Key != "" { // A node without a key is judged by contractKeys.
				nodes[n.Key+n.Digest()] = n
			}
		}
		return nodes
	}
	was, is := index(p.base, p.old), index(p.head, p.new)
	var removed, added []*graph.Node
	for _, digest := range unionOfKeys(was, is) {
		if is[digest] == nil {
			removed = append(removed, was[digest])
		} else if was[digest] == nil {
			added = append(added, is[digest])
		}
	}
	for _, n := range added {
		if at := slices.IndexFunc(removed, func(old *graph.Node) bool { return old.Key == n.Key && old.Name == n.Name }); at >= 0 {
			p.check(n).showing(removed[at].String(), n.String()).add(checkEdited, nameOf(n)+" changed", removed[at].Digest(), n.Digest())
			removed = slices.Delete(removed, at, at+1)
		} else {
			p.check(n).showing("", n.String()).add(p.effectOf(n, checkAdded, checkRemoved), nameOf(n)+" was added", n.Digest())
		}
	}
	for _, n := range removed {
		s := p.check(n).showing(n.String(), "")
		s.at = p.key(n.Key).at
		s.add(p.effectOf(n, checkRemoved, checkAdded), nameOf(n)+" was removed", n.Digest())
	}
}

// effectOf returns the rule for adding or removing a check. The direction is reversed for refused_when, because it
// gives a failed call's totals and approval back, which allows more.
func (p pair) effectOf(n *graph.Node, usual, reverse *Rule) *Rule {
	switch {
	case n.Key == "refused_when":
		return reverse
	case (n.Key == "paths" || n.Key == "shell") && (partsMayAllow(p.base, p.old) || partsMayAllow(p.head, p.new)):
		return checkEdited
	}
	return usual
}

// partsMayAllow reports whether one more part can let a call run, as when a permit asks for a path.
func partsMayAllow(ws *workspace.Workspace, tool *workspace.Tool) bool {
	return ws.Graph.ReadsCall(tool, contract.PartsName, nil) ||
		slices.ContainsFunc(analysis.Applicable(tool.Policy), func(p *policy.Policy) bool { return !analysis.OnlyRestricts(p, contract.PartName) })
}

func (p pair) check(n *graph.Node) subject {
	s := p.key(n.Key).subject
	if s.at = cmp.Or(n.Pos(), s.at); n.Key == "rules" || n.Key == "result_rules" {
		s.deciders = []string{n.Name}
	}
	return s
}

func nameOf(n *graph.Node) string {
	return strings.TrimSpace(cmp.Or(nouns[n.Key], n.Key) + " " + n.Name)
}

// fixes compares the fix texts of rules. It pairs rules by their check, or else by their id.
func (p pair) fixes(was, is []*contract.Rule) {
	for _, rule := range is {
		at := slices.IndexFunc(was, func(old *contract.Rule) bool { return old.Check.Canonical() == rule.Check.Canonical() })
		if at < 0 {
			at = slices.IndexFunc(was, func(old *contract.Rule) bool { return old.ID == rule.ID })
		}
		if at >= 0 && was[at].Fix != rule.Fix {
			p.placed(rule.Node).changed(wordingChanged, "fix of the rule "+rule.ID, was[at].Fix, rule.Fix)
		}
	}
}

func (p pair) remember() {
	// The order of one fact's entries matters: the last wins.
	index := func(ws *workspace.Workspace, tool *workspace.Tool) (digests, texts map[string]string) {
		digests, texts = map[string]string{}, map[string]string{}
		for _, n := range ws.Graph.Nodes(tool.Contract) {
			if !n.IsCheck() {
				digests[n.Name] += n.Digest()
				texts[n.Name] = strings.TrimSpace(texts[n.Name] + "\n" + n.String())
			}
		}
		return digests, texts
	}
	was, wasTexts := index(p.base, p.old)
	is, isTexts := index(p.head, p.new)
	for _, fact := range unionOfKeys(was, is) {
		if was[fact] == is[fact] {
			continue
		}
		s, message := p.showing(wasTexts[fact], isTexts[fact]), "what it remembers as facts."+fact+" changed"
		if s.tools = p.readersOf(graph.Facts, fact); len(s.tools) == 0 {
			s.add(unusedChanged, message+"; no check reads it", fact, was[fact], is[fact])
		} else {
			s.add(checkEdited, message+" (read by "+listed(s.tools)+")", fact, was[fact], is[fact])
		}
	}
}

// readersOf returns the tools whose checks depend on a fact or a var, on either side.
func (c *comparison) readersOf(variable, name string) (names []string) {
	for _, tool := range slices.Concat(c.base.Graph.Readers(variable, name), c.head.Graph.Readers(variable, name)) {
		names = append(names, tool.Name)
	}
	return asSet(names)
}

func (p pair) confirm() {
	was, is := p.old.Confirm, p.new.Confirm
	if was.Always == is.Always && was.When.Canonical() == is.When.Canonical() {
		return
	}
	describe := func(c contract.Confirmation) string {
		if c.When != nil {
			return "when " + c.When.Source
		}
		return map[bool]string{true: "always", false: "never"}[c.Always]
	}
	r := checkEdited
	if was.Always || !is.Always && is.When == nil {
		r = checkRemoved
	} else if is.Always || was.When == nil {
		r = checkAdded
	}
	p.showing(describe(was), describe(is)).add(r, fmt.Sprintf("confirmation changed from %s to %s", clip(describe(was)), clip(describe(is))),
		was.Always, is.Always, was.When.Canonical(), is.When.Canonical())
}
