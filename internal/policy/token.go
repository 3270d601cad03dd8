package policy

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/source"
)

// token is a word, number, string or operator. cedar-go keeps its own tokens to
// itself, and its syntax tree has no positions.
type token struct {
	text  string
	start int
}

func (t token) span() Span { return Span{t.start, t.start + len(t.text)} }

func (t token) isString() bool { return strings.HasPrefix(t.text, `"`) }
func (t token) isNumber() bool { return t.text != "" && isDigit(t.text[0]) }
func (t token) isWord() bool   { return t.text != "" && isLetter(t.text[0]) }

// isName reports whether the token is a word that Cedar does not reserve.
func (t token) isName() bool { return t.isWord() && !slices.Contains(reserved, t.text) }

var (
	reserved  = []string{"true", "false", "if", "then", "else", "in", "like", "has", "is", "__cedar"}
	variables = []string{"principal", "action", "resource", "context"}
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// scan splits text where cedar-go does, and never fails: a stray character is a
// token, and an unclosed string ends with its line.
func scan(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for at := 0; at < len(text); {
			rest := text[at:]
			size := tokenSize(rest)
			blank := strings.IndexByte(" \t\r\n", rest[0]) >= 0 || strings.HasPrefix(rest, "//")
			if !blank && !yield(token{rest[:size], at}) {
				return
			}
			at += size
		}
	}
}

func tokenSize(text string) int {
	size := 1
	switch first := text[0]; {
	case isLetter(first):
		for size < len(text) && (isLetter(text[size]) || isDigit(text[size])) {
			size++
		}
		return size
	case isDigit(first):
		for size < len(text) && isDigit(text[size]) {
			size++
		}
		return size
	case first == '"':
		for escaped := false; size < len(text) && text[size] != '\n'; size++ {
			if text[size] == '"' && !escaped {
				return size + 1
			}
			escaped = !escaped && text[size] == '\\'
		}
		return size
	}
	switch text[:min(2, len(text))] {
	case "==", "!=", "<=", ">=", "&&", "||", "::":
		return 2
	case "//":
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			return end
		}
		return len(text)
	case "/*":
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return end + len("/**/")
		}
		return len(text)
	}
	_, size = utf8.DecodeRuneInString(text)
	return size
}

// statement is the tokens of what should be one policy.
type statement struct {
	tokens []token // cut off where a limit was exceeded
	limits limits
}

// at returns a token, or an empty one beyond either end.
func (s *statement) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{start: s.span().End}
	}
	return s.tokens[i]
}

func (s *statement) span() Span {
	return Span{s.tokens[0].start, s.tokens[len(s.tokens)-1].span().End}
}

// shortestPolicy counts the tokens of permit (principal, action, resource);
const shortestPolicy = 9

// split cuts a file into statements, so that one broken policy does not hide the next. If a semicolon is missing,
// the statement ends where the next policy starts.
func split(text string) []*statement {
	var (
		statements []*statement
		current    *statement
		hasScope   bool
		previous   token
		fragments  int // statements that are too short to be a policy
	)
	for t := range scan(text) {
		isEffect := (t.text == "permit" || t.text == "forbid") && previous.text != "." && previous.text != "@" &&
			strings.HasPrefix(strings.TrimLeft(text[t.span().End:], " \t\r\n"), "(")
		if current == nil || hasScope && (isEffect || t.text == "@") {
			current, hasScope = &statement{}, false
			statements = append(statements, current)
		}
		hasScope = hasScope || isEffect
		if current.limits.passed == "" {
			current.tokens = append(current.tokens, t)
			current.limits.count(previous, t)
		}
		if previous = t; t.text == ";" {
			if len(current.tokens) < shortestPolicy {
				fragments++
			}
			if current = nil; fragments == source.MaxProblems {
				break // Each of those is an error, so the file fails to load without the rest.
			}
		}
	}
	return statements
}

// OneLine drops the comments and line ends from Cedar text.
func OneLine(text string) string {
	var line strings.Builder
	end := 0
	for t := range scan(text) {
		if t.start > end {
			line.WriteByte(' ')
		}
		line.WriteString(t.text)
		end = t.span().End
	}
	return line.String()
}
