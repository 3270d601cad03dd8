package cedarfmt

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/policy"
)

// token is a token of a file that parses, with the comments that belong to it.
// The last one of a file has no text, and holds the comments at its end.
type token struct {
	text   string
	before []string // comments on lines of their own; "" is an empty line
	after  string   // the comment on the rest of its line

	spaced bool // a space comes before it, unless it starts a line
	closer int  // of an opening bracket, the index of the closing one

	// These are running sums, so the size of any range of tokens is one subtraction.
	width    int // the width of all earlier tokens, if they were on one line
	comments int // how many of the gaps before it hold a comment
}

func tokensOf(text string) []token {
	var (
		tokens []token
		open   []int
		end    int
	)
	add := func(start int, word string) {
		t, at := token{text: word}, len(tokens)
		// Cedar ends a comment at a lone carriage return too.
		lines := strings.Split(strings.ReplaceAll(text[end:start], "\r", "\n"), "\n")
		if at > 0 {
			last := &tokens[at-1]
			last.after, lines = strings.TrimSpace(lines[0]), lines[1:]
			t.spaced = spaced(tokens, word, len(open))
			t.width, t.comments = last.width+utf8.RuneCountInString(last.text), last.comments
			if last.spaced {
				t.width++
			}
		}
		for i, line := range lines {
			if line = strings.TrimSpace(line); line != "" || i < len(lines)-1 {
				t.before = append(t.before, line)
			}
		}
		if t.before = slices.CompactFunc(t.before, func(a, b string) bool { return a+b == "" }); at > 0 && (tokens[at-1].after != "" || slices.ContainsFunc(t.before, isComment)) {
			t.comments++
		}
		switch word {
		case "(", "[", "{":
			open = append(open, at)
		case ")", "]", "}":
			tokens[open[len(open)-1]].closer, open = at, open[:len(open)-1]
		}
		tokens, end = append(tokens, t), start+len(word)
	}
	for start, word := range policy.Tokens(text) {
		add(start, word)
	}
	add(len(text), "")
	return tokens
}

func isComment(line string) bool { return line != "" }

// spaced reports whether a space comes between the tokens so far and the next, inside depth brackets.
func spaced(tokens []token, next string, depth int) bool {
	last, earlier := tokens[len(tokens)-1].text, ""
	if len(tokens) > 1 {
		earlier = tokens[len(tokens)-2].text
	}
	switch {
	case next == "}" || last == "{":
		return depth == 1 // A condition's braces have spaces inside, and a record's have none.
	case slices.Contains([]string{")", "]", ",", ";", ".", "::", ":"}, next), slices.Contains([]string{"(", "[", ".", "::", "@", "!"}, last):
		return false
	case last == "-":
		return endsValue(earlier)
	case next == "(" && depth == 0:
		return earlier != "@"
	case next == "(" || next == "[":
		return !endsValue(last)
	}
	return true
}

func endsValue(word string) bool {
	keyword := slices.Contains([]string{"if", "then", "else", "in", "like", "has", "is"}, word)
	return !keyword && !strings.ContainsAny(word[:1], "([{,:.!<>=&|+-*")
}
