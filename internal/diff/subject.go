package diff

import (
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/diff/schemadiff"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

// subject is what some changes are about.
type subject struct {
	*comparison
	tool     string
	tools    []string
	kind     string
	versions string // for a contract, the versions that are compared; it starts each message
	was, is  string // as they may be shown
	policy   string
	deciders []string
	argument string
	agent    string
	at       source.Position // in head
}

// add records a change. The id is a digest of the rule, the subject and restsOn, so restsOn must distinguish this
// edit from any other under the same rule. The message is not part of the id.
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
	for _, item := range schemadiff.Without(is, was) {
		s.showing("", item).add(joined, fmt.Sprintf(joinedFormat, item), set, "", item)
	}
	for _, item := range schemadiff.Without(was, is) {
		s.showing(item, "").add(left, fmt.Sprintf(leftFormat, item), set, item, "")
	}
}

// changed reports a value that is not secret, and that went from one thing to another.
func (s subject) changed(r *Rule, path string, was, is any) {
	from, to := fmt.Sprint(was), fmt.Sprint(is)
	s.edited(r, path, from, to, from, to)
}

// showing returns a copy of the subject with these old and new values.
func (s subject) showing(was, is string) subject {
	s.was, s.is = was, is
	return s
}

// reaching returns a copy of the subject that is about these tools.
func (s subject) reaching(tools []string) subject {
	if tools = asSet(tools); len(tools) == 1 {
		s.tool = tools[0]
	} else {
		s.tools = tools
	}
	return s
}

// placed returns a copy of the subject at a node's position, unless the node is nil.
func (s subject) placed(n *source.Node) subject {
	if n != nil {
		s.at = n.Pos
	}
	return s
}
