package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

func (p pair) permission() {
	order := []contract.Permission{contract.Read, contract.Write, contract.Exec}
	message := fmt.Sprintf("permission changed from %s to %s", p.was.Permission, p.is.Permission)
	switch step := slices.Index(order, p.is.Permission) - slices.Index(order, p.was.Permission); {
	case step < 0:
		p.add(Widening, message)
	case step > 0:
		p.add(Breaking, message)
	}
}

func (p pair) roles() {
	switch was, is := asSet(p.was.AllowedRoles), asSet(p.is.AllowedRoles); {
	case len(was) == 0 && len(is) > 0:
		p.add(Breaking, "it was open to any role, and now only to "+listed(is), is)
	case len(is) == 0 && len(was) > 0:
		p.add(Widening, "it is now open to any role, not only to "+listed(was), was)
	default:
		p.members(was, is, Widening, "the role %s may now call it", Breaking, "the role %s may no longer call it")
	}
}

func (p pair) ownership(was, is *contract.Ownership) {
	what := "the " + p.kind + " check"
	switch {
	case was == nil && is == nil:
	case was == nil:
		p.guard(what, "", meaning(is.Value))
	case is == nil:
		p.guard(what, meaning(was.Value), "")
	default:
		p.guard(what, meaning(was.Value), meaning(is.Value))
		p.members(was.ExceptRoles, is.ExceptRoles, Widening, "the role %s is now exempt from "+what, Breaking, "the role %s is no longer exempt from "+what)
	}
}

// rules pairs rules by what they check, and those that are left by their ids.
func (p pair) rules() {
	index := func(tool *workspace.Tool) map[string]*contract.Rule {
		rules := map[string]*contract.Rule{}
		for _, rule := range slices.Backward(tool.Rules) {
			rules[meaning(rule.Check)] = rule
		}
		return rules
	}
	was, is := index(p.was), index(p.is)
	gone := without(jsonvalue.Keys(was), jsonvalue.Keys(is))
	for _, check := range jsonvalue.Keys(is) {
		rule := is[check]
		s := p.placed(rule.Node)
		s.deciders = []string{rule.ID}
		if old := was[check]; old != nil {
			if old.Fix != rule.Fix {
				s.add(Behaviour, "the fix of "+ruleName(rule)+" changed", old.Fix, rule.Fix)
			}
			continue
		}
		replaced := ""
		if at := slices.IndexFunc(gone, func(old string) bool { return was[old].ID == rule.ID }); at >= 0 {
			replaced = gone[at]
			gone = slices.Delete(gone, at, at+1)
		}
		s.guard(ruleName(rule), replaced, check)
	}
	for _, check := range gone {
		p.deciders = []string{was[check].ID}
		p.guard(ruleName(was[check]), check, "")
	}
}

func ruleName(rule *contract.Rule) string {
	if rule.Node.Get("id").Absent() {
		return "the rule (" + clip(rule.Check.Source) + ")"
	}
	return "the rule " + rule.ID
}

// named compares the definitions of derived values or totals. One that cannot be
// computed refuses the call, so it is a check even if no policy reads it.
func (p pair) named(noun string, define func(*workspace.Tool) map[string]string) {
	was, is := define(p.was), define(p.is)
	for _, name := range asSet(slices.Concat(jsonvalue.Keys(was), jsonvalue.Keys(is))) {
		p.placed(p.is.Node.Get(p.kind).Get(name)).guard(noun+" "+name, was[name], is[name])
	}
}

func derivedValues(tool *workspace.Tool) map[string]string {
	definitions := map[string]string{}
	for _, d := range tool.Derive {
		definitions[d.Name] = meanings(d.Type, d.Value, d.When)
	}
	return definitions
}

func (p pair) derive() {
	p.named("the derived value", derivedValues)
	for _, is := range p.is.Derive {
		if slices.ContainsFunc(p.was.Derive, func(was *contract.Derived) bool { return was.Name == is.Name && was.Fix != is.Fix }) {
			p.add(Behaviour, "the fix of the derived value "+is.Name+" changed", is.Fix)
		}
	}
}

func totalsOf(tool *workspace.Tool) map[string]string {
	definitions := map[string]string{}
	for _, t := range tool.Totals {
		definitions[t.Name] = meanings(fmt.Sprint(t.Type, " ", t.Scope, " ", t.Window), t.Add, t.Key)
	}
	return definitions
}

func (p pair) totals() {
	p.named("the total", totalsOf)
}

func memories(tool *workspace.Tool) map[string]string {
	definitions := map[string]string{}
	for _, m := range tool.Remember { // The order of one fact's entries matters: the last wins.
		definitions[m.Fact] += meanings("", m.Key, m.Value, m.When)
	}
	return definitions
}

func (p pair) remember() {
	was, is := memories(p.was), memories(p.is)
	for _, fact := range asSet(slices.Concat(jsonvalue.Keys(was), jsonvalue.Keys(is))) {
		if was[fact] == is[fact] {
			continue
		}
		message := "what it remembers as facts." + fact + " changed"
		if p.tools = p.readersOf("facts", fact); len(p.tools) == 0 {
			p.add(Safe, message+"; nothing reads it", was[fact], is[fact])
		} else {
			p.identity = p.label + " " + fact
			p.add(either, message+" (read by "+listed(p.tools)+")", was[fact], is[fact])
		}
	}
}

func pathNames(tool *workspace.Tool) (names []string) {
	for _, path := range tool.Paths {
		names = append(names, strings.Join(path.Names, "."))
	}
	return names
}

func (p pair) paths() {
	p.members(pathNames(p.was), pathNames(p.is), Breaking, "%s must now be a clean path", Widening, "%s is no longer cleaned as a path")
}

// groups is safe in itself: residues tells what it does to policies.
func (p pair) groups() {
	for _, group := range slices.Concat(without(p.was.Groups, p.is.Groups), without(p.is.Groups, p.was.Groups)) {
		verb := map[bool]string{true: "joined", false: "left"}[slices.Contains(p.is.Groups, group)]
		named := slices.ContainsFunc(p.head.Policies.Policies, func(one *policy.Policy) bool { return p.head.mentions(one, group) })
		p.restraining(named).add(Safe, "it "+verb+" the group "+group)
	}
}

func (p pair) confirm() {
	was, is := p.was.Confirm, p.is.Confirm
	if was.Always == is.Always && meaning(was.When) == meaning(is.When) {
		return
	}
	describe := func(c contract.Confirmation) string {
		if c.When != nil {
			return "when " + clip(c.When.Source)
		}
		return map[bool]string{true: "always", false: "never"}[c.Always]
	}
	severity := either
	if was.Always || !is.Always && is.When == nil {
		severity = Widening
	} else if is.Always || was.When == nil {
		severity = Breaking
	}
	p.identity = p.label
	p.add(severity, fmt.Sprintf("confirmation changed from %s to %s", describe(was), describe(is)), was.Always, is.Always, meaning(was.When), meaning(is.When))
}

// ownApprovals leaves to the settings what the tool only inherits from them.
func (p pair) ownApprovals() {
	if p.was.Approvals != p.base.Settings.Approvals || p.is.Approvals != p.head.Settings.Approvals {
		p.approvals(p.was.Approvals, p.is.Approvals)
	}
}

func (s subject) approvals(was, is contract.Approvals) {
	if was.By != is.By && is.By == contract.ByUser {
		s.add(Widening, "users may now confirm their own calls, which took an approver")
	} else if was.By != is.By {
		s.add(Breaking, "a confirmation now takes an approver, not the user")
	}
	if order := cmp.Compare(is.TTL, was.TTL); order != 0 {
		s.restraining(order < 0).add(map[int]Severity{-1: Safe, 1: Widening}[order], fmt.Sprintf("an approval now lasts %s, not %s", is.TTL, was.TTL))
	}
}

func (p pair) idempotent() {
	if p.is.Idempotent && !p.was.Idempotent {
		p.add(Breaking, "a call must now carry a request_id")
	} else if p.was.Idempotent && !p.is.Idempotent {
		p.add(Widening, "a call no longer needs a request_id, so a repeat may run twice")
	}
}
