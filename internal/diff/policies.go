package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policy/analysis"
)

// policies pairs policies by what they say, and those that are left by their ids.
func (c *comparison) policies() {
	gone := map[string]*policy.Policy{}
	for _, old := range c.base.Policies.Policies {
		if c.head.byMeaning[c.base.meanings[old]] == nil {
			gone[old.ID] = old
		}
	}
	for _, p := range c.head.Policies.Policies {
		if same := c.base.byMeaning[c.head.meanings[p]]; same != nil {
			c.annotations(same[max(0, slices.IndexFunc(same, func(old *policy.Policy) bool { return old.ID == p.ID }))], p)
		} else {
			c.policy(gone[p.ID], p)
			delete(gone, p.ID)
		}
	}
	for _, old := range c.base.Policies.Policies {
		if gone[old.ID] != nil {
			c.policy(old, nil)
		}
	}
}

// policySubject is about a policy. Either side may be nil.
func (c *comparison) policySubject(was, is *policy.Policy) subject {
	s := subject{comparison: c, kind: "policy"}.reaching(slices.Concat(c.base.reach()[was], c.head.reach()[is]))
	s.identity = fmt.Sprintf("%q %q", c.base.meanings[was], c.head.meanings[is])
	s.policy = s.identity
	if was != nil {
		s.deciders = append(s.deciders, was.ID)
	}
	if is != nil {
		s.deciders, s.at = append(s.deciders, is.ID), is.Pos
	}
	return s
}

func (c *comparison) annotations(was, is *policy.Policy) {
	if was.Reason != is.Reason || was.Suggestion != is.Suggestion {
		c.policySubject(was, is).add(Behaviour, "the reason or suggestion of "+policyName(is)+" changed", is.Reason, is.Suggestion)
	}
}

func (c *comparison) policy(was, is *policy.Policy) {
	s := c.policySubject(was, is)
	switch {
	case was == nil:
		s.add(gained(is), policyName(is)+" was added")
	case is == nil:
		s.add(lost(was), policyName(was)+" was removed")
	case confirmMark+c.base.meanings[was] == c.head.meanings[is]:
		s.add(Widening, policyName(is)+" can now be overruled by a confirmation")
	case c.base.meanings[was] == confirmMark+c.head.meanings[is]:
		s.add(Breaking, policyName(is)+" can no longer be overruled by a confirmation")
	default:
		s.add(either, policyName(is)+" changed")
	}
}

func policyName(p *policy.Policy) string {
	if p.Forbid {
		return "the forbid " + p.ID
	}
	return "the permit " + p.ID
}

// gained is the severity of a policy that starts to apply, and lost of one that stops.
func gained(p *policy.Policy) Severity {
	return map[bool]Severity{true: Breaking, false: Widening}[p.Forbid]
}

func lost(p *policy.Policy) Severity {
	return map[bool]Severity{true: Widening, false: Breaking}[p.Forbid]
}

// residues reports unchanged policies that see the tool differently, because its
// version, permission or groups are not the same.
func (p pair) residues() {
	if p.was.Version == p.is.Version && p.was.Permission == p.is.Permission && slices.Equal(asSet(p.was.Groups), asSet(p.is.Groups)) {
		return
	}
	was, is := analysis.Residues(p.was.Policy), analysis.Residues(p.is.Policy)
	var meanings []string
	for old := range was {
		meanings = append(meanings, p.base.meanings[old])
	}
	for current := range is {
		meanings = append(meanings, p.head.meanings[current])
	}
	p.kind = "policy"
	for _, text := range asSet(meanings) {
		if p.base.byMeaning[text] == nil || p.head.byMeaning[text] == nil {
			continue
		}
		old, current := p.base.byMeaning[text][0], p.head.byMeaning[text][0]
		p.deciders = []string{old.ID, current.ID}
		p.identity = strings.Join([]string{p.label, text, string(p.is.Permission), fmt.Sprint(asSet(p.is.Groups))}, "\n")
		switch before, after := was[old], is[current]; {
		case before == after:
		case before == "":
			p.add(gained(current), policyName(current)+" now applies to it")
		case after == "":
			p.add(lost(current), policyName(current)+" no longer applies to it")
		default:
			p.add(either, policyName(current)+" now applies to it differently")
		}
	}
}
