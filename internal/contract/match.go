package contract

import (
	"path"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// Match is a document that adds its keys to every tool that it matches.
type Match struct {
	Node *source.Node

	tools       []toolPattern
	permissions []string
	upstreams   []string
	hasArgs     []string
}

type toolPattern struct {
	glob string
	pin  Pin
	pos  source.Position
}

// IsPattern reports whether a tool's name holds wildcards.
func IsPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// MatchName reports whether a name, or a pattern with * and ?, stands for a tool.
func MatchName(pattern, name string) bool {
	if !IsPattern(pattern) || pattern == name {
		return pattern == name
	}
	// A slash is an ordinary character in a name, and path.Match stops * at one.
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched
}

// LoadMatch reads a match document, and checks its keys without reference to any tool.
func (l *Loader) LoadMatch(document *source.Node) (*Match, source.Diagnostics) {
	r := &reader{Reader: &source.Reader{}, loader: l}
	r.Map(document, append(Keys(), "match")...)
	for _, key := range identityKeys {
		if field := document.Field(key); field != nil {
			r.Fail(field.Pos, "match", "a match document cannot set "+key, "move it to the tool's own contract, or under match: to select by it")
		}
	}
	n := document.Get("match")
	r.Require(document, "match")
	r.Map(n, "tools", "permission", "upstream", "has_args")
	m := &Match{Node: document, upstreams: r.Strings(n.Get("upstream")), hasArgs: r.Strings(n.Get("has_args"))}
	for _, item := range r.List(n.Get("permission")) {
		m.permissions = append(m.permissions, r.Choice(item, "", string(Read), string(Write), string(Exec)))
	}
	for _, item := range r.List(n.Get("tools")) {
		glob, pin, err := SplitPin(r.String(item))
		if err == nil {
			_, err = path.Match(glob, "")
		}
		if err != nil {
			r.Fail(item.Pos, "match", err.Error(), `write a name, a pattern such as "update_*", or a pin such as query_order@3`)
		}
		m.tools = append(m.tools, toolPattern{glob: glob, pin: pin, pos: item.Pos})
	}
	for _, field := range r.Fields(n) {
		if len(r.List(field.Value)) == 0 {
			r.Fail(field.Pos, "match", field.Name+" is empty, so the document matches no tool", "list what it matches, or remove "+field.Name)
		}
	}
	r.readShared(&Contract{Permission: Read}, document)
	return m, r.Problems
}

// Selects reports whether the document applies to a tool that has been loaded.
func (m *Match) Selects(c *Contract) bool { return m.matches(c, c.Upstream.Name) }

func (m *Match) matches(c *Contract, upstream string) bool {
	named := func(tool toolPattern) bool { return MatchName(tool.glob, c.Name) && tool.pin.Matches(c.Version) }
	lacks := func(name string) bool { return c.Input == nil || c.Input.Shape.Properties[name] == nil }
	return (m.tools == nil || slices.ContainsFunc(m.tools, named)) &&
		(m.permissions == nil || slices.Contains(m.permissions, string(c.Permission))) &&
		(m.upstreams == nil || slices.Contains(m.upstreams, upstream)) &&
		!slices.ContainsFunc(m.hasArgs, lacks)
}

// Check reports the tools and arguments that the document names and that do not exist. applied lists the tools that
// it applied to, and names lists all tools, sorted. A misspelt name would otherwise leave a tool without its rules.
func (m *Match) Check(applied []*Contract, names []string) source.Diagnostics {
	r := &source.Reader{}
	for _, tool := range m.tools {
		if _, found := slices.BinarySearch(names, tool.glob); !found && !IsPattern(tool.glob) {
			r.Fail(tool.pos, "match", "there is no tool "+tool.glob, source.Suggest(tool.glob, names))
		}
	}
	if len(applied) == 0 {
		if len(r.Problems) == 0 {
			r.Fail(m.Node.Field("match").Pos, "match", "the document matches no tool", "correct its conditions, all of which must hold, or remove it")
		}
		return r.Problems
	}
	for _, item := range r.List(m.Node.Get("paths")) {
		if !slices.ContainsFunc(applied, func(c *Contract) bool {
			missing, _ := c.Input.Shape.Missing(strings.Split(item.Text, "."))
			return missing == ""
		}) {
			r.Fail(item.Pos, "unknown-argument", "no tool that the document matches has an argument "+item.Text,
				source.Suggest(item.Text, applied[0].Input.Shape.Names()))
		}
	}
	return r.Problems
}

// applicable returns the documents that match a tool. The upstream is found first, because one document may set the
// upstream that another selects by.
func applicable(r *reader, c *Contract, matches []*Match) []*Match {
	upstream := r.upstream(c.Own.Get("upstream"), "").Name
	for _, m := range matches {
		if given := m.Node.Get("upstream"); upstream == "" && given != nil && m.matches(c, "") {
			upstream = r.upstream(given, "").Name
		}
	}
	var applied []*Match
	for _, m := range matches {
		if m.matches(c, upstream) {
			applied = append(applied, m)
		}
	}
	return applied
}
