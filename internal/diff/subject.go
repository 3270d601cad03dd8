package diff

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// subject is what some changes are about.
type subject struct {
	*comparison
	tool     string
	tools    []string
	kind     string
	label    string // starts each message
	identity string // goes into each id, in place of the message
	policy   string
	deciders []string
	argument string
	agent    string
	at       source.Position // in head

	restrains bool // as every breaking change does
}

// add records a change. Its id covers the message and the content, which is for
// whatever the message leaves out or clips.
func (s subject) add(severity Severity, message string, content ...any) {
	if severity == either {
		s.add(Breaking, message+", which may refuse calls that ran", content...)
		s.add(Widening, message+", which may let refused calls run", content...)
		return
	}
	if s.label != "" {
		message = s.label + ": " + message
	}
	parts := []string{s.tool, s.kind, string(severity), cmp.Or(s.identity, message)}
	for _, part := range content {
		parts = append(parts, fmt.Sprint(part))
	}
	id := digest(parts)
	change := &Change{
		ID: id, Tool: s.tool, Tools: s.tools, Severity: severity, Kind: s.kind, Message: message,
		policy: s.policy, deciders: s.deciders, argument: s.argument, agent: s.agent,
		content: id, restrains: s.restrains || severity == Breaking,
	}
	if s.at.File != nil {
		change.File, change.Line, change.Column = s.at.File.Name, s.at.Line, s.at.Column
	}
	s.changes = append(s.changes, change)
}

func digest(parts []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:8])
}

// guard reports a check that was added, removed or changed. An absent one is "".
func (s subject) guard(what, was, is string) {
	switch {
	case was == is:
	case was == "":
		s.add(Breaking, what+" was added", is)
	case is == "":
		s.add(Widening, what+" was removed", was)
	default:
		s.add(either, what+" changed", was, is)
	}
}

// members reports each item that joined or left a set. The formats take the item.
func (s subject) members(was, is []string, joined Severity, joinedFormat string, left Severity, leftFormat string) {
	s.each(without(is, was), joined, joinedFormat)
	s.each(without(was, is), left, leftFormat)
}

// each reports a change for each item, which the format takes.
func (s subject) each(items []string, severity Severity, format string) {
	for _, item := range asSet(items) {
		s.add(severity, fmt.Sprintf(format, item))
	}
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
