package output

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// kind is a set of content patterns, in the order of Patterns.
type kind uint8

const (
	card kind = 1 << iota
	chineseID
	socialSecurity
	secret
	phone
	email
)

// textPattern is a regular expression whose first group, if it has one, is the
// part to hide.
type textPattern struct {
	kind     kind
	literals []string // every match holds one of these, in some case
	// An expression that starts with ^ is tried only where a literal stands.
	// That is for those with no fixed prefix for package regexp to skip to.
	regexp   func() *regexp.Regexp
	valid    func(text string, start, end int) bool // nil: every match is
	labelled bool                                   // a JSON key may supply the start of a match
}

// lazy keeps compilation out of the start-up of every command.
func lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func token(literals, expression string) textPattern {
	return textPattern{kind: secret, literals: strings.Fields(literals), regexp: lazy(expression), valid: startsWord}
}

var textPatterns = []textPattern{
	token("akia asia", `A[KS]IA[A-Z0-9]{16}\b`),
	token("ghp_ gho_ ghu_ ghs_ ghr_", `gh[pousr]_[A-Za-z0-9]{30,}`),
	token("github_pat_", `github_pat_\w{22,}`),
	token("glpat-", `glpat-[\w-]{20,}`),
	token("xox", `xox[abeprs]-[A-Za-z0-9-]{10,}`),
	token("sk_live_ sk_test_ rk_live_ rk_test_", `^[sr]k_(?:live|test)_[A-Za-z0-9]{16,}`),
	token("aiza", `AIza[\w-]{35}`),
	token("ltai", `LTAI[A-Za-z0-9]{12,20}\b`),
	token("npm_ hf_", `^(?:npm|hf)_[A-Za-z0-9]{34,}`),
	token("eyj", `eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`),
	{kind: secret, literals: []string{"sk-"}, regexp: lazy(`sk-[\w-]{20,}`), valid: func(text string, start, end int) bool {
		return startsWord(text, start, end) && strings.ContainsAny(text[start:end], "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	}},
	{
		kind: secret, literals: []string{"private key"},
		// A key that was cut short is hidden as far as it goes.
		regexp: lazy(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.*?)-----END [A-Z ]*-----|[\w\s+/=\\]*)`),
	},
	{kind: secret, literals: []string{"://"}, regexp: lazy(`://[^\s:/@"'\\]*:([^\s/"'\\?#,]+)@`)},
	{kind: secret, literals: []string{"bearer "}, regexp: lazy(`^[Bb]earer +([\w.~+/-]{16,}=*)`), valid: looksRandom},
	{
		kind: secret, literals: []string{"authorization"}, labelled: true,
		regexp: lazy(`^(?i:authorization)["']?[:=] *["']?Basic +([A-Za-z0-9+/]{8,}=*)`),
	},
	{
		kind: secret, labelled: true, valid: looksRandom,
		literals: strings.Fields("passw secret apikey api_key api-key accesstoken access_token refreshtoken refresh_token authtoken auth_token"),
		regexp: lazy(`^(?i:passw(?:or)?d|secret(?:_?access)?(?:_?key)?|api[_-]?key|(?:access|refresh|auth)_?token)` +
			`["']? *[:=] *["']?([\w.~+/=!@#$%^-]{6,})`),
	},
	{
		kind: socialSecurity, literals: []string{"ssn"}, labelled: true,
		regexp: lazy(`^(?i:ssn)["']?[ :=#]+["']?(\d{9})\b`),
		valid:  func(text string, start, end int) bool { return validSSN(text[start:end]) },
	},
	{kind: phone, literals: strings.Fields("+1 +2 +3 +4 +5 +6 +7 +8 +9"), regexp: lazy(`\+[1-9](?:[ ()-]{0,2}\d){7,14}\b`), valid: startsWord},
	{kind: email, literals: []string{"@"}, regexp: lazy(`[\w.%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}`)},
}

func startsWord(text string, start, _ int) bool { return !isAlnum(byteAt(text, start-1)) }

// looksRandom tells a credential from a word, a type's name or a call in code.
func looksRandom(text string, start, end int) bool {
	return strings.ContainsAny(text[start:end], "0123456789") && byteAt(text, end) != '('
}

// signalsOf returns the signals that any of the given patterns needs.
func signalsOf(kinds kind) signals {
	var needed signals
	if kinds&(card|chineseID|socialSecurity|phone) != 0 {
		needed = longNumber
	}
	for i, pattern := range textPatterns {
		if pattern.kind&kinds != 0 {
			needed |= firstPattern << i
		}
	}
	return needed
}

// findPatterns appends the matches of the built-in patterns, given the signals
// of the text.
func (f *Filter) findPatterns(spans []span, text string, seen signals) []span {
	if seen &= f.redact; seen == 0 {
		return spans
	}
	if seen&longNumber != 0 {
		spans = findNumbers(spans, text, f.kinds)
	}
	for i := range textPatterns {
		if seen&(firstPattern<<i) != 0 {
			spans = textPatterns[i].find(spans, text)
		}
	}
	return spans
}

func (p *textPattern) find(spans []span, text string) []span {
	re := p.regexp()
	if re.String()[0] != '^' {
		for _, match := range re.FindAllStringSubmatchIndex(text, -1) {
			spans = p.accept(spans, text, match, 0)
		}
		return spans
	}
	end := 0
	for _, at := range occurrences(lower(text), p.literals) {
		if at < end {
			continue
		}
		if match := re.FindStringSubmatchIndex(text[at:]); match != nil {
			spans, end = p.accept(spans, text, match, at), at+match[1]
		}
	}
	return spans
}

func (p *textPattern) accept(spans []span, text string, match []int, offset int) []span {
	start, end := offset+match[len(match)-2], offset+match[len(match)-1]
	if p.valid != nil && !p.valid(text, start, end) {
		return spans
	}
	return append(spans, span{start: start, end: end})
}

// occurrences returns every offset at which one of the words starts, in order.
func occurrences(text string, words []string) []int {
	var offsets []int
	for _, word := range words {
		for at := indexOrEnd(text, word); at < len(text); at += 1 + indexOrEnd(text[at+1:], word) {
			offsets = append(offsets, at)
		}
	}
	slices.Sort(offsets)
	return offsets
}

// givesAway says whether a value matches a pattern once its JSON key is read
// as a label, as in {"api_key": "…"}.
func (f *Filter) givesAway(key, value string) bool {
	seen := detect(key) & f.redact
	for i := 0; seen != 0 && i < len(textPatterns); i++ {
		if pattern := &textPatterns[i]; pattern.labelled && seen&(firstPattern<<i) != 0 {
			for _, match := range pattern.find(nil, key+"="+value) {
				if match.start > len(key) {
					return true
				}
			}
		}
	}
	return false
}
