package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

const policyForm = `a policy reads: permit (principal, action, resource == Tool::"name") when { ... };`

var (
	// cedar-go gives the position of an error only inside its text.
	parseError = lazy.Regexp(`<input>:(\d+):(\d+)(?: "(?:[^"\\]|\\.)*")?: (.*)`)
	wanted     = lazy.Regexp(`^(exact )?got .* want (\S+)$`)
	// cedar-go raises these errors after it has moved past the token at fault.
	raisedLate = lazy.Regexp(`^(exact got|invalid primary|expected |unexpected |duplicate annotation|.* expects )`)
)

// explain reports why cedar-go refused the statement.
func (p *parser) explain(err error) {
	at, cause := p.culprit(err)
	for i := range min(at+2, len(p.tokens)) {
		if message, fix := p.commonMistake(i); message != "" {
			p.fail(p.at(i).span(), ruleSyntax, message, fix)
			return
		}
	}
	t := p.at(at)
	got := clip(t.text)
	if t.text == "" {
		t, got = p.at(len(p.tokens)-1), "the end of the policy"
	}
	rule, message, fix := ruleSyntax, cause, policyForm
	want := wanted.FindStringSubmatch(cause)
	switch {
	case want != nil && want[2] == ";" && at >= len(p.tokens):
		message, fix = "the policy does not end with a semicolon", "add ; after it"
	case want != nil && want[2] == ";":
		message, fix = "expected when, unless or ; but found "+got, "write a condition as when { ... }, and end the policy with ;"
	case want != nil && want[2] == "::":
		message, fix = "expected :: but found "+got, `name an entity with its type, as in Tool::"name" or Agent::"id"`
	case want != nil && want[2] == "}":
		message, fix = "expected an operator or } but found "+got, "join tests with && or ||, and close the condition with }"
	case want != nil:
		message = fmt.Sprintf("expected %s but found %s", want[2], got)
	case strings.HasPrefix(cause, "unexpected effect"):
		message = "expected permit or forbid but found " + got
		if meant := effectMeant(t.text); meant != "" {
			fix = "write " + meant
		}
	case strings.HasPrefix(cause, "duplicate annotation"):
		rule, message, fix = ruleAnnotation, "the policy has @"+got+" twice", "remove one"
	case cause == "invalid primary" && t.isName():
		message, fix = got+" is not a variable", variableMeant(got)
	case cause == "invalid primary":
		message, fix = "expected a value but found "+got, "complete the expression"
	case strings.Contains(cause, "escape"):
		message, fix = "the string has an escape that Cedar does not know", `write \\ for a backslash`
	case strings.Contains(cause, " expects "):
		fix = "call it as in .contains(x), .containsAny([x, y]) or .isEmpty()"
	case strings.HasPrefix(cause, "duplicate key"):
		fix = "remove one"
	case raisedLate.MatchString(cause):
		message = "did not expect " + got + " here"
		fix = p.fixForUnexpected(at)
	}
	p.fail(t.span(), rule, message, fix)
}

// culprit returns the index of the token that an error is about, and its cause.
func (p *parser) culprit(err error) (int, string) {
	match := parseError.FindStringSubmatch(err.Error())
	if match == nil {
		// cedar-go could not read a literal, and does not say which.
		for i, t := range p.tokens {
			if t.isString() && strings.Contains(t.text, `\`) && p.at(i-1).text != "like" {
				return i, "bad escape"
			}
		}
		return len(p.tokens), clip(err.Error())
	}
	line, _ := strconv.Atoi(match[1])
	column, _ := strconv.Atoi(match[2])
	rest := p.text()
	for range line - 1 {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	for range column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
	}
	at, _ := slices.BinarySearchFunc(p.tokens, p.span().End-len(rest), func(t token, offset int) int { return t.start - offset })
	if cause := match[3]; raisedLate.MatchString(cause) && !strings.HasPrefix(cause, "exact got  want") {
		at--
	}
	return at, match[3]
}

func (p *parser) fixForUnexpected(at int) string {
	switch t, before := p.at(at), p.at(at-1).text; {
	case before == "like":
		return `follow like with a quoted pattern, such as "/srv/*"`
	case before == "[" && t.isNumber():
		return "a set has no order: test it with .contains(x)"
	case before == "." && t.isWord():
		return fmt.Sprintf("%s is a reserved word: write [%q] in place of .%s", t.text, t.text, t.text)
	case before == "has" && t.isWord():
		return fmt.Sprintf("%s is a reserved word: write has %q", t.text, t.text)
	case (before == "==" || before == "in") && t.isString():
		return "write " + p.scopeType(at) + "::" + clip(t.text)
	case before == "in" && t.text == "[":
		return fmt.Sprintf("move the list to a condition: when { %s in [...] }", p.at(at-2).text)
	case before == "(" && p.at(at-3).text == "@":
		return fmt.Sprintf(`quote the value: @%s("...")`, p.at(at-2).text)
	}
	return policyForm
}

// scopeType is the type of entity that belongs at a token of the scope.
func (p *parser) scopeType(at int) string {
	switch variable := p.at(at - 2).text; {
	case variable == "principal":
		return AgentEntity
	case variable == "action":
		return actionEntity
	case p.at(at-1).text == "in":
		return GroupEntity
	}
	return ToolEntity
}

func effectMeant(word string) string {
	switch strings.ToLower(word) {
	case "allow":
		return "permit"
	case "deny":
		return "forbid"
	}
	return source.Nearest(word, []string{"permit", "forbid"})
}

func variableMeant(word string) string {
	switch word {
	case "args":
		return "write context"
	case "agent":
		return "write principal"
	case "tool":
		return "write resource"
	case "user", "vars", "now", "called", "labels":
		return "write principal." + word
	case "facts":
		return "policies see facts through the contract's derive, as values in context"
	case "null":
		return "null counts as absent: test with context has name"
	}
	if meant := source.Nearest(word, append([]string{"true", "false"}, variables...)); meant != "" {
		return "write " + meant
	}
	return fmt.Sprintf("write context.%s for an argument, or %q for a string", word, word)
}

// commonMistake recognises syntax from another language at token i, and says how to write it in Cedar.
func (p *parser) commonMistake(i int) (message, fix string) {
	t, before, after := p.at(i), p.at(i-1), p.at(i+1)
	isAttribute := before.text == "." || before.text == "has" || before.text == "@" || after.text == ":"
	switch {
	case t.text == "?" && (after.text == "principal" || after.text == "resource"):
		return "policy templates are not supported", `write an entity in place of ?` + after.text + `, such as Agent::"id" or Tool::"name"`
	case t.isString() && tokenSize(t.text+" ") > len(t.text):
		return "the string is not closed on its line", `add the closing "`
	case t.isNumber() && after.text == "." && p.at(i+2).isNumber():
		number := clip(t.text + "." + p.at(i+2).text)
		if before.text == "-" {
			number, before = "-"+number, p.at(i-2)
		}
		fix = fmt.Sprintf("decimal(%q)", number)
		if method := DecimalMethods[Op(before.text)]; method != "" {
			fix = fmt.Sprintf(".%s(%s) in place of %s %s", method, fix, before.text, number)
		}
		return "Cedar has no bare decimal numbers", "write " + fix
	case t.isNumber():
		if _, err := strconv.ParseInt(t.text, 10, 64); err != nil && (before.text != "-" || t.text != "9223372036854775808") {
			return clip(t.text) + " does not fit in a Long", "use a number from -9223372036854775808 to 9223372036854775807"
		}
	case t.isWord() && !isAttribute && spellings[strings.ToLower(t.text)] != "":
		return "Cedar has no " + t.text, "write " + spellings[strings.ToLower(t.text)]
	case t.isName() && after.text == "(" && before.text == ".":
		return p.methodMistake(i)
	case t.isName() && after.text == "(" && before.text != "@" && t.start > p.scopeStart():
		if _, known := constructors[t.text]; !known && t.text != "when" && t.text != "unless" {
			return clip(t.text) + " is not a Cedar function", "use decimal, datetime, duration or ip; compute anything else in the contract's derive"
		}
	case spellings[t.text] != "" && !t.isWord():
		return "Cedar has no " + t.text, "write " + spellings[t.text]
	case t.text == "/" || t.text == "%":
		return "Cedar has no " + t.text, "multiply the other side, or compute the value in the contract's derive"
	case t.text[0] >= utf8.RuneSelf:
		r, _ := utf8.DecodeRuneInString(t.text)
		return fmt.Sprintf("the character %#U can only be inside a string or a comment", r),
			`use plain spaces, quotes and punctuation; write a name in another script as context["name"]`
	}
	return "", ""
}

// scopeStart is the offset of the first word principal. Nothing before it can be a function call.
func (p *parser) scopeStart() int {
	return p.at(slices.IndexFunc(p.tokens, func(t token) bool { return t.text == "principal" })).start
}

var spellings = map[string]string{
	"and": "&&", "&": "&&", "or": "||", "|": "||", "not": "!(...)", "=": "==",
	"'": "strings in double quotes", "`": "strings in double quotes", "#": "// to start a comment",
	"?": "if ... then ... else ...",
}

func (p *parser) methodMistake(i int) (message, fix string) {
	name := p.at(i).text
	known := append(jsonvalue.Keys(methods), "contains", "containsAll", "containsAny", "isEmpty", "hasTag", "getTag")
	if slices.Contains(known, name) {
		return "", ""
	}
	first := i - 2
	for p.at(first-1).text == "." && p.at(first-2).isName() {
		first -= 2
	}
	subject, text := "...", "text"
	if slices.Contains(variables, p.at(first).text) {
		subject = clip(Span{p.at(first).start, p.at(i - 1).start}.Text(p.file))
	}
	argument, like := p.at(i+2), func(pattern string) string { return fmt.Sprintf(`write %s like "%s"`, subject, pattern) }
	if argument.isString() && clip(argument.text) == argument.text {
		text = strings.ReplaceAll(strings.TrimSuffix(argument.text[1:], `"`), "*", `\*`)
	}
	switch strings.ToLower(strings.ReplaceAll(name, "_", "")) {
	case "startswith", "hasprefix":
		fix = like(text + "*")
	case "endswith", "hassuffix":
		fix = like("*" + text)
	case "includes":
		fix = like("*"+text+"*") + " for a string; a set has .contains(x)"
	case "like":
		fix = like(strings.ReplaceAll(text, `\*`, "*"))
	case "matches", "match":
		if pattern, same := likePattern(argument.text); same {
			fix = like(pattern)
		} else {
			fix = "Cedar has no regular expressions, but CEL has matches: " + deriveFix
		}
	default:
		fix = deriveFix
		if meant := source.Nearest(name, known); meant != "" {
			fix = "write " + meant
		}
	}
	return clip(name) + " is not a Cedar method", fix
}
