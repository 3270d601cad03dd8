// Package policy parses Cedar policies, checks them against tools, and decides calls.
//
// [Parse] has cedar-go parse each policy, and lines the syntax tree up with the text, which gives a tree of [Expr]
// with positions. [Set.Compile] type-checks that tree for each tool and agent. In the same pass it specialises the
// tree, replacing whatever the tool and the agent determine with constants. What is left is a [Rule].
// [Program.Decide] has cedar-go evaluate the rules, and converts only the values that they mention.
package policy

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// The ids of the diagnostics that this package reports.
const (
	ruleSyntax            = "policy-syntax"
	ruleLimit             = "policy-limit"
	ruleDuplicateID       = "policy-duplicate-id"
	ruleAnnotation        = "policy-annotation"
	ruleUnknownTool       = "policy-unknown-tool"
	ruleUnknownAgent      = "policy-unknown-agent"
	ruleUnknownGroup      = "policy-unknown-group"
	ruleUnknownAction     = "policy-unknown-action"
	ruleUnknownType       = "policy-unknown-type"
	ruleUnknownAttribute  = "policy-unknown-attribute"
	ruleUntypedAttribute  = "policy-untyped-attribute"
	ruleOptionalAttribute = "policy-optional-attribute"
	ruleType              = "policy-type"
)

// Policy is one permit or forbid. It is not changed once parsed.
type Policy struct {
	ID         string // its @id, or FILE#N
	Reason     string
	Suggestion string
	Forbid     bool
	Observe    bool            // a forbid that is recorded and not enforced
	Confirm    bool            // a forbid that a person can overrule
	Pos        source.Position // of its first annotation, or else of its effect

	ConfirmSpan Span     // from @confirm to the annotation or effect after it
	Span        Span     // the whole policy, with its annotations and semicolon
	EffectSpan  Span     // the word permit or forbid
	Clauses     []Clause // in the order of evaluation
	Body        *Expr    // the clauses joined by &&: true when the policy matches
	Reach       Reach
}

// Clause is one test of a policy: a constraint in its scope, or a condition.
type Clause struct {
	Keyword string // principal, action, resource, when or unless
	Span    Span   // with the keyword and the braces
	Test    *Expr  // as written: that of an unless is not negated
}

// IsScope reports whether the clause stands in the policy's parentheses.
func (c Clause) IsScope() bool { return c.Keyword != "when" && c.Keyword != "unless" }

// Set is the policies of a workspace.
type Set struct {
	Policies []*Policy // in file order

	broken bool // Parse reported an error, so a forbid may be missing
}

// Text returns the policy as it was written, with its annotations.
func (p *Policy) Text() string { return p.Span.Text(p.Pos.File) }

// Show returns an expression as the user wrote it, short enough for a message.
func (p *Policy) Show(e *Expr) string {
	if root, path := e.Path(); root != "" {
		return PathText(root, path)
	}
	return clip(e.Span.Text(p.Pos.File))
}

// Span is a range of bytes in a policy's file.
type Span struct{ Start, End int }

func (s Span) Text(file *source.File) string { return file.Text[s.Start:s.End] }

// fail makes an error that underlines the span, or its first line.
func (s Span) fail(file *source.File, rule, message, fix string) source.Diagnostic {
	problem := file.At(s.Start).Error(rule, message, fix)
	line, _, _ := strings.Cut(s.Text(file), "\n")
	problem.Width = utf8.RuneCountInString(line)
	return problem
}

// clip puts text on one line of bounded length.
func clip(text string) string {
	const longest = 80
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	if strings.Contains(text, "\n") {
		return strings.Join(strings.Fields(text), " ")
	}
	return text
}

// Without returns the set less some of its policies.
func (s *Set) Without(drop func(*Policy) bool) *Set {
	return &Set{Policies: slices.DeleteFunc(slices.Clone(s.Policies), drop), broken: s.broken}
}
