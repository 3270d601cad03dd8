package diff

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// subject is what some changes are about.
type subject struct {
	*comparison
	tool     string
	tools    []string
	kind     string
	versions string // those that are compared, if it is about a contract; it starts each message
	was, is  string // as they may be shown
	policy   string
	deciders []string
	argument string
	agent    string
	at       source.Position // in head
}

// add records a change. Its id covers the rule, the subject and what it rests on, which
// must tell it from any other edit under that rule. The message is no part of the id.
func (s subject) add(r *Rule, message string, restsOn ...any) {
	if s.versions != "" {
		message = s.versions + ": " + message
	}
	if r.Severity == either {
		s.addAs(r, Breaking, message, ", which may refuse calls that ran", restsOn)
		s.addAs(r, Widening, message, ", which may let refused calls run", restsOn)
	} else {
		s.addAs(r, r.Severity, message, "", restsOn)
	}
}

func (s subject) addAs(r *Rule, severity Severity, what, effect string, restsOn []any) {
	parts := []string{s.tool, s.versions, s.agent, s.kind, string(severity)}
	for _, part := range restsOn {
		parts = append(parts, fmt.Sprintf("%#v", part))
	}
	change := &Change{
		Rule: r.ID, Tool: s.tool, Tools: s.tools, Severity: severity, Kind: s.kind, Message: what + effect, Old: s.was, New: s.is,
		what: what, policy: s.policy, deciders: s.deciders, argument: s.argument, agent: s.agent, restrains: r.restrains || severity == Breaking,
	}
	change.identify(parts...)
	change.content = change.ID
	if s.at.File != nil {
		change.File, change.Line, change.Column = s.at.File.Name, s.at.Line, s.at.Column
	}
	s.changes = append(s.changes, change)
}

func (c *Change) identify(parts ...string) { c.ID = c.Rule + ":" + graph.Digest(parts...) }

// members reports each item that joined or left a set. The formats take the item.
func (s subject) members(set string, was, is []string, joined *Rule, joinedFormat string, left *Rule, leftFormat string) {
	for _, item := range without(is, was) {
		s.showing("", item).add(joined, fmt.Sprintf(joinedFormat, item), set, "", item)
	}
	for _, item := range without(was, is) {
		s.showing(item, "").add(left, fmt.Sprintf(leftFormat, item), set, item, "")
	}
}

// changed reports a value that is not secret, and that went from one thing to another.
func (s subject) changed(r *Rule, path string, was, is any) {
	from, to := fmt.Sprint(was), fmt.Sprint(is)
	s.edited(r, path, from, to, from, to)
}

// showing is the subject, with its old and new values.
func (s subject) showing(was, is string) subject {
	s.was, s.is = was, is
	return s
}

// reaching is the subject, about these tools.
func (s subject) reaching(tools []string) subject {
	if tools = asSet(tools); len(tools) == 1 {
		s.tool = tools[0]
	} else {
		s.tools = tools
	}
	return s
}

// placed is the subject at a node, if there is one.
func (s subject) placed(n *source.Node) subject {
	if n != nil {
		s.at = n.Pos
	}
	return s
}
