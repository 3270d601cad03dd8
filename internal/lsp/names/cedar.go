package names

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

var (
	entityKinds = map[string]string{policy.ToolEntity: tool, policy.AgentEntity: agent, policy.GroupEntity: group, "Action": action}
	// comparedKinds gives the kind of name in a string that is compared with each attribute. For example, the string
	// in resource.name == "refund" is a tool's name.
	comparedKinds = map[string]string{"resource.name": tool, "principal.called": tool, "principal.labels": label, "principal.user.roles": role}
)

type token struct {
	start int
	text  string
}

func (t token) isString() bool { return strings.HasPrefix(t.text, `"`) }
func (t token) isWord() bool   { return t.text != "" && wordPattern.MatchString(t.text[:1]) }

func (t token) mention(parent name) Mention {
	if t.isString() {
		return quoted(parent, t.start, t.text)
	}
	return Mention{Start: t.start, End: t.start + len(t.text), name: parent.child(t.text)}
}

// cedarMentions finds the names in policies, each with the tools that its policy is about.
func (x *Index) cedarMentions(text string) (found []Mention) {
	for at := range policy.Statements(text) {
		s := &statement{text: text[at.Start:at.End]}
		for start, word := range policy.Tokens(s.text) {
			s.tokens = append(s.tokens, token{at.Start + start, word})
		}
		s.read()
		tools := x.toolsOf(s.targets)
		for _, m := range s.found {
			m.tools = tools
			found = append(found, m)
		}
	}
	return found
}

func (x *Index) toolsOf(targets []name) (tools []*workspace.Tool) {
	for _, target := range targets {
		if target[0] == tool {
			tools = append(tools, x.versions[target[1]]...)
		} else {
			tools = append(tools, x.groups[target[1]]...)
		}
	}
	return tools
}

// statement is the tokens of one policy, which may not parse.
type statement struct {
	tokens []token
	text   string
	at     int

	found          []Mention
	targets        []name // the tools and groups that it is about
	collectTargets bool   // whether a tool or group at the current position is added to targets
}

func (s *statement) peek(ahead int) token {
	if i := s.at + ahead; i >= 0 && i < len(s.tokens) {
		return s.tokens[i]
	}
	return token{}
}

func (s *statement) read() {
	inScope := true
	for s.collectTargets = true; s.at < len(s.tokens); s.at++ {
		switch t, before := s.peek(0), s.peek(-1).text; {
		case before == "@" && t.text == "id" && s.peek(2).isString():
			m := s.peek(2).mention(name{check})
			m.Defines, m.about = true, func() string { return s.text }
			s.found = append(s.found, m)
		case !t.isWord() || before == "." || before == "@" || before == "has":
		case (t.text == "when" || t.text == "unless") && s.peek(1).text == "{":
			// If the scope names tools, the policy is about those, and tools in its conditions are not targets.
			s.collectTargets, inScope = t.text == "when" && (!inScope || s.targets == nil), inScope && s.targets != nil
		case s.peek(1).text == "::" && entityKinds[t.text] != "" && (s.peek(2).isString() || s.peek(2).isWord()):
			s.add(s.peek(2).mention(name{entityKinds[t.text]}), before != "!=")
			s.at += 2
		default:
			s.path()
		}
	}
}

func (s *statement) add(m Mention, isTarget bool) {
	if s.found = append(s.found, m); isTarget && s.collectTargets && (m.name[0] == tool || m.name[0] == group) {
		s.targets = append(s.targets, m.name)
	}
}

// path reads a variable with its attributes, and the strings that they are compared with.
func (s *statement) path() {
	m := s.peek(0).mention(name{cedar})
	for {
		s.add(m, false)
		joiner, next := s.peek(1).text, s.peek(2)
		if joiner == "[" && next.isString() {
			s.at += 3
		} else if (joiner == "." && next.isWord() || joiner == "has" && (next.isWord() || next.isString())) && s.peek(3).text != "(" {
			s.at += 2
		} else {
			break
		}
		m = next.mention(m.name)
	}
	kind := comparedKinds[strings.Join(m.name[1:], ".")]
	for ahead := 1; kind != ""; ahead++ {
		if t := s.peek(ahead); t.isString() {
			s.add(t.mention(name{kind}), s.peek(ahead-1).text == "==")
		} else if !slices.Contains([]string{"==", "!=", ".", "contains", "containsAll", "containsAny", "(", "[", ","}, t.text) {
			break
		}
	}
}
