package output

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/lazy"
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
	webToken // JWTs, which the pattern "secret" includes
)

// textPattern is a regular expression whose first group, if it has one, is the
// part to hide.
type textPattern struct {
	kind     kind
	literals []string // every match contains one of these, ignoring case
	// An expression that starts with ^ is tried only where one of the literals occurs.
	// This is for expressions with no fixed prefix that package regexp could skip to.
	regexp   lazy.Pattern
	valid    func(text string, start, end int) bool // if nil, every match is valid
	labelled bool                                   // a JSON key may supply the start of a match
}

func token(literals, expression string) textPattern {
	return textPattern{kind: secret, literals: strings.Fields(literals), regexp: lazy.Regexp(expression), valid: startsWord}
}

var textPatterns = []textPattern{
	token("akia asia", `A[KS]IA[A-Z0-9]{16}\b`),
	token("ghp_ gho_ ghu_ ghs_ ghr_", `gh[pousr]_[A-Za-z0-9]{30,}`),
	token("github_pat_", `github_pat_\w{22,}`),
	token("glpat-", `glpat-[\w-]{20,}`),
	token("xox xapp-", `^(?:xox[abceprs]|xapp)-\d[A-Za-z0-9-]{9,}`),
	token("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", `^(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}`),
	token("aiza gocspx- ya29.", `^(?:AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}\w)`),
	token("ltai", `LTAI[A-Za-z0-9]{12,20}\b`),
	token("npm_ hf_ gsk_ xai- ntn_ shpat_ dop_v1_ lin_api_", `^(?:npm_|hf_|gsk_|xai-|ntn_|shpat_|dop_v1_|lin_api_)[A-Za-z0-9]{32,}`),
	token("sg. hvs. pypi-age age-secret", `^(?:SG\.[\w-]{20,}\.[\w-]{40,}|hvs\.[\w-]{24,}|pypi-AgE[\w-]{40,}|AGE-SECRET-KEY-1[A-Z0-9]{50,})`),
	{kind: secret, literals: []string{"slack.com/", "/webhooks/"}, regexp: lazy.Regexp(`^(?:slack\.com/services/T\w+/B\w+|/webhooks/\d{17,})/([\w-]{20,})`)},
	{kind: webToken, literals: []string{"eyj"}, regexp: lazy.Regexp(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*(?:\.[\w-]+\.[\w-]+)?`), valid: startsWord},
	{kind: secret, literals: []string{"sk-"}, regexp: lazy.Regexp(`sk-[\w-]{20,}`), valid: func(text string, start, end int) bool {
		return startsWord(text, start, end) && randomKey().MatchString(text[start:end]) && looksRandom(text, start, end)
	}},
	{
		kind: secret, literals: []string{"private key"},
		// The BEGIN line alone is not a key. A truncated key is hidden up to where it ends.
		regexp: lazy.Regexp(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s[\w\s+/=]+-----END [A-Z ]*-----|` +
			`(?s:.{0,160}?)[A-Za-z0-9+/]{32}(?:(?s:.*?)-----END [A-Z ]*-----|[\w\s+/=\\]*))`),
	},
	{
		kind: secret, literals: []string{"://"}, valid: isPassword,
		// A password runs to the last @, unless that is in a query, or in the path of a host with a dot or a port.
		regexp: lazy.Regexp(`://[^\s:/"'\\\[?#]*:([^\s"'\\][^\s"'\\@]*(?:@(?:[^\s/"'\\@]*|[^\s/"'\\@.:]*/[^\s"'\\@?,;:]*[^\s"'\\@?,;:/]))*)@`),
	},
	{kind: secret, literals: []string{"@tcp("}, regexp: lazy.Regexp(`\w:([^\s"'\\]+)@tcp\(`), valid: isPassword},
	{kind: secret, literals: []string{"curl "}, regexp: lazy.Regexp(`curl .*?(?:-u|--user) +["']?[^\s:"']+:([^\s"']+)`), valid: isPassword},
	{kind: secret, literals: []string{"mysql"}, regexp: lazy.Regexp(`mysql(?:dump|admin)? (?:[^\n|;&]* )?-p["']?([^\s"']+)`), valid: isPassword},
	{kind: secret, literals: []string{";pwd="}, regexp: lazy.Regexp(`;PWD=([^;\s"']+)`), valid: isPassword},
	{kind: secret, literals: []string{"identified by"}, regexp: lazy.Regexp(`^(?i:identified by) +'([^'\n]+)'`), valid: isPassword},
	{kind: secret, literals: []string{"bearer "}, regexp: lazy.Regexp(`^[Bb]earer +([\w.~+/|:%-]{15,}[\w/+-]=*)`), valid: looksRandom},
	{
		kind: secret, literals: []string{"authorization"}, labelled: true, valid: looksRandom,
		regexp: lazy.Regexp(`^(?i:authorization)["']?[:=] *["']?(?:[A-Za-z-]{3,10} +)?([\w.~+/|:%-]{7,}[\w/+-]=*)`),
	},
	{
		kind: secret, literals: []string{"cookie"}, labelled: true,
		regexp: lazy.Regexp(`^(?i:cookie)["']?: *["']?([\w.-]+=[^\s;"'\\]*(?:; ?[^\s;"'\\]+)*)`),
		valid: func(text string, start, end int) bool {
			return longRun().MatchString(text[start:end]) && looksRandom(text, start, end)
		},
	},
	{
		kind: socialSecurity, literals: []string{"ssn"}, labelled: true,
		regexp: lazy.Regexp(`^(?i:ssn)["']?[ :=#]+["']?(\d{9})\b`),
		valid:  func(text string, start, end int) bool { return validSSN(text[start:end]) },
	},
	{kind: phone, literals: strings.Fields("+1 +2 +3 +4 +5 +6 +7 +8 +9"), regexp: lazy.Regexp(`\+[1-9](?:[ ()-]{0,2}\d){7,14}\b`), valid: startsWord},
	{kind: email, literals: []string{"@"}, regexp: lazy.Regexp(`[\w.%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}`)},
}

// signalsOf returns the signals that any of the given patterns needs.
func signalsOf(kinds kind) signals {
	var needed signals
	if kinds&(card|chineseID|socialSecurity|phone) != 0 {
		needed = longNumber
	}
	if kinds&secret != 0 {
		needed |= credentialCue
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
	return append(spans, span{start: start, end: end, kind: p.kind})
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

// isSecretByLabel reports whether a value is sensitive because of its key, as in {"api_key": "…"}.
func (f *Filter) isSecretByLabel(key, value string) bool {
	seen := detect(key) & f.redact
	if f.kinds&secret != 0 && mayNameCredential(key, seen) && credentialNamed(key).isSecret(key, value) {
		return true
	}
	for i := 0; seen != 0 && i < len(textPatterns); i++ {
		if pattern := &textPatterns[i]; pattern.labelled && seen&(firstPattern<<i) != 0 {
			for _, match := range pattern.find(nil, key+":"+value) {
				if match.start > len(key) {
					return true
				}
			}
		}
	}
	return false
}
