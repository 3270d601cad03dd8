package output

import (
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
)

// findCredentials appends the values that follow a name such as password or api_key.
func findCredentials(spans []span, text string) []span {
	done := 0
	for _, cue := range occurrences(lower(text), credentialCues) {
		if cue < done {
			continue
		}
		a := assignmentAt(text, cue)
		done = a.nameEnd
		if a.expected = credentialNamed(a.label()); a.expected == noCredential {
			continue
		}
		if start, end := a.secret(); start < end {
			spans, done = append(spans, span{start: start, end: end, kind: secret}), end
		}
	}
	return spans
}

// assignment is an occurrence of a credential's name in text, which may be followed by a value.
type assignment struct {
	text          string
	name, nameEnd int
	expected      credential
}

func assignmentAt(text string, cue int) assignment {
	from := max(cue-maxLabel, 0)
	name, end := from+len(strings.TrimRightFunc(text[from:cue], inName)), skipName(text, cue)
	if end == cue { // Chinese has no spaces between words.
		name, end = cue, cue+len("密码")
	} else if byteAt(text, name-1) == '\\' && name < cue { // The n of \n is not part of the name.
		name++
	}
	return assignment{text: text, name: name, nameEnd: end}
}

func (a assignment) label() string { return a.text[a.name:a.nameEnd] }

var (
	// sign matches the text between a name and its value: the assignment sign, with any closing quote and declared type before it.
	sign = lazy.Regexp(`^(?:\\*["'\x60]\]?|\*\*)?[ \t]*(?:(?::[ \t]*|[ \t])[&\w.\[\]]+[ \t]+=[ \t]|:=|=>|={1,3}|:(?:\*\* )?)[ \t]*`)
	// looseSign matches what leads to a quoted value in a call or in SQL: ("PASSWORD", "…"), PASSWORD '…'.
	looseSign = lazy.Regexp(`^(?:["'], ?|\(| +)["']`)
	// proseSign matches what leads to a value in a sentence or a command.
	proseSign = lazy.Regexp(`^(?: +is:? +| +|是|为)`)
)

// secret returns the offsets of the value. They are equal if there is no value, or if it does not look like a credential.
func (a assignment) secret() (start, end int) {
	text, at := a.text, pairedValue(a.text, a.nameEnd)
	within := text[:min(len(text), a.nameEnd+longestElement)]
	if start, end, isElement := elementValue(within, a.name, a.nameEnd); isElement {
		if end == len(within) || strings.Contains(text[start:end], "<") {
			return 0, 0
		}
		return a.ifSecret(start, end)
	}
	near := prefix(text[at:], maxLabel)
	if found := sign().FindString(near); found != "" {
		start = at + len(found)
		if open := skipAny(text, skipAny(text, start, "bfru"), `\`); open-start < 8 && strings.IndexByte("\"'`", byteAt(text, open)) >= 0 {
			if start, end = a.quoted(open); text[open-1] == 'f' && strings.Contains(text[start:end], "{") {
				return 0, 0 // An f-string with a placeholder is a template, not a secret.
			}
			return start, end
		}
		return a.unquoted(start, found, at)
	}
	if found := looseSign().FindString(near); found != "" && a.expected != randomToken {
		start, end = a.quoted(at + len(found) - 1)
	} else if found := proseSign().FindString(near); found != "" && byteAt(text, a.name-1) != '/' {
		start, end = a.inProse(at + len(found))
	}
	// Without an assignment sign, the name may be followed by ordinary words, so the value must look random.
	if value := text[start:end]; !strings.ContainsAny(value, digits) || strings.Contains(value, " ") || isWords(value) && readsAsName(value) {
		return 0, 0
	}
	return start, end
}

func (a assignment) ifSecret(start, end int) (int, int) {
	if !a.expected.isSecret(a.label(), a.text[start:end]) {
		return 0, 0
	}
	return start, end
}

// afterString matches the code that follows a string's closing quote, as in "password=" + name + "&". That quote does not open a value.
var afterString = lazy.Regexp(`^(?:[ )\],;}]|[+.][$\w.]+(?:[+.]$|[,)]? ))`)

func (a assignment) quoted(open int) (start, end int) {
	if strings.HasPrefix(a.text[open:], strings.Repeat(a.text[open:open+1], 3)) {
		open += 2
	}
	line := a.text[:lineEnd(a.text, open)]
	start, end = open+1, closingQuote(line, open)
	if end == len(line) && end < len(a.text) || afterString().MatchString(a.text[start:end]) {
		return 0, 0
	}
	if end < len(line) {
		end -= open - len(strings.TrimRight(line[:open], `\`))
	}
	return a.ifSecret(start, max(start, end))
}

// inProse locates a password that follows a flag, or that is in a sentence or a .netrc file.
func (a assignment) inProse(at int) (start, end int) {
	if a.expected != anyPassword && !strings.HasPrefix(a.label(), "--") && !isVariable(a.label()) && !strings.HasPrefix(a.text[a.nameEnd:], " is") {
		return 0, 0
	}
	if c := byteAt(a.text, at); c == '"' || c == '\'' {
		return a.quoted(at)
	}
	if near := prefix(a.text[at:], maxLabel); !strings.ContainsAny(near[:indexOrEnd(near, " ")], digits) {
		return 0, 0
	}
	value := strings.TrimRight(a.word(at), ".,;:)")
	if code, _ := isCode(value); code || len(value) < shortestBare || value[0] == '-' {
		return 0, 0
	}
	return a.ifSecret(at, at+len(value))
}

const (
	// shortestBare is the minimum length at which an unquoted value counts as a secret without other evidence.
	shortestBare = 6
	// longestValue bounds the search for a value's end, so that one long line stays cheap.
	longestValue   = 16 << 10
	longestElement = 1 << 10
)

func lineEnd(text string, at int) int { return at + indexOrEnd(prefix(text[at:], longestValue), "\n") }

// word returns the text from an offset up to white space, or to the end of the string that the name is in.
func (a assignment) word(at int) string {
	word := prefix(a.text[at:], longestValue)
	if end := strings.IndexFunc(word, func(r rune) bool { return r <= ' ' || r >= '⺀' }); end >= 0 {
		word = word[:end]
	}
	if end := closesString().FindStringIndex(word); end != nil {
		word = word[:end[0]]
	}
	return word
}

var (
	closesString = lazy.Regexp(`\\*["'\x60](?:$|[,;:)\]}>/.])|\\+[nr](?:$|[^a-z0-9]|\w+[=:])|</`)
	// nextPair matches the start of the next parameter of a URL or a connection string.
	nextPair = lazy.Regexp(`[&;,][A-Za-z_][\w.-]*=|;[A-Z][a-z]+$`)
)

// unquoted locates a value that has no quotes. In a settings file any word there is a value, whereas in source code a word is a variable.
func (a assignment) unquoted(start int, sign string, signAt int) (int, int) {
	text, value := a.text, a.word(start)
	if strings.Contains(sign, ":=") || strings.Contains(sign, "==") {
		return 0, 0
	}
	if strings.Trim(value, "|>+-") == "" && value != "" && strings.TrimSpace(text[start+len(value):lineEnd(text, start)]) == "" {
		return a.block(lineEnd(text, start))
	}
	inURL := strings.IndexByte("?&", byteAt(text, a.name-1)) >= 0
	inEnvironment := sign == "=" && isVariable(a.label()) && !inURL
	if next := nextPair().FindStringIndex(value); next != nil && sign == "=" && !inEnvironment {
		value = value[:next[0]]
	}
	line := strings.TrimSpace(text[start:lineEnd(text, start)])
	rest := strings.TrimSpace(strings.TrimPrefix(line, value))
	endsLine := rest == "" || rest[0] == '#'
	inSettings := a.beginsSetting(sign) && !endsClause(value) && !endsClause(line)
	whole := value
	value = withoutClosers(value)
	code, couldBeName := isCode(value)
	if sign != "=" && endsLine && endsClause(whole) && skipName(value, 0) == len(value) && isWords(value) {
		return 0, 0 // This is a statement, or a member of a literal, in source code.
	}
	if (inEnvironment || inSettings && sign == ": ") && a.expected == anyPassword && chosenByPerson(value, line) {
		code, couldBeName = false, false
	}
	// With spaces around the sign, the line could be an assignment in a script as well as a setting.
	inScript := sign == " = " && couldBeName && len(words(value)) > 1
	isData := inURL || (inEnvironment || inSettings && !inScript && (endsLine || !couldBeName)) && whole == value || signAt > a.nameEnd && endsLine
	switch {
	case code && (!inEnvironment || isWords(value)), !isData && (couldBeName || len(value) < shortestBare), !inEnvironment && sign != ": " && isNumbered(value):
		return 0, 0
	case !a.expected.isSecret(a.label(), value), template().MatchString(value + " " + rest):
		return 0, 0
	case inSettings && sign == ": " && a.expected == anyPassword: // YAML's values run to the end of the line.
		value = strings.TrimSpace(line[:indexOrEnd(line, " #")])
	case inEnvironment || inSettings:
		value = whole
	}
	return start, start + len(value)
}

func endsClause(text string) bool {
	return strings.HasSuffix(text, ",") || strings.HasSuffix(text, ";")
}

// isNumbered reports whether a value is a numbered variable name, such as password2.
func isNumbered(value string) bool {
	name := strings.TrimRight(value, digits)
	return len(value)-len(name) == 1 && readsAsName(name) && skipName(name, 0) == len(name) && credentialNamed(name) != noCredential
}

// withoutClosers drops the punctuation that ends the code or the sentence around a value.
func withoutClosers(value string) string {
	for value != "" {
		last := len(value) - 1
		closer := strings.IndexByte(")]}", value[last])
		if strings.IndexByte(",;:&", value[last]) < 0 && (closer < 0 || strings.Count(value, "([{"[closer:closer+1]) >= strings.Count(value, value[last:])) {
			break
		}
		value = value[:last]
	}
	return value
}

// beginsSetting reports whether the name begins a line of a settings file rather than of a program.
func (a assignment) beginsSetting(sign string) bool {
	const reach = 200
	before := a.text[max(a.name-reach, 0):a.name]
	line := strings.LastIndexByte(before, '\n') + 1
	indent, above := before[line:], strings.TrimSpace(before[:line])
	if strings.IndexByte(",({[;", byteAt(above, len(above)-1)) >= 0 {
		return false
	}
	return indent == "" || strings.TrimSpace(sign) == ":" && strings.Trim(indent, " ") == ""
}

// block locates the lines of a YAML block that starts after a line's end.
func (a assignment) block(newline int) (start, end int) {
	if newline == len(a.text) || !a.beginsSetting(":") {
		return 0, 0
	}
	start, end = indentedBlock(a.text, a.name, newline)
	return a.ifSecret(min(start, end), end)
}
