package output

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

var layoutSyntax = strings.NewReplacer("#", `\d`, "X", `[\dxX]`, "_", `[ .-]`, "(", `\(`, ")", `\)`)

// plainNumbers holds one regular expression for each number pattern.
var plainNumbers = sync.OnceValue(func() (expressions []*regexp.Regexp) {
	for _, pattern := range numberPatterns {
		expressions = append(expressions, regexp.MustCompile(layoutSyntax.Replace(strings.Join(pattern.layouts, "|"))))
	}
	return expressions
})

var plainText = sync.OnceValue(func() (expressions []*regexp.Regexp) {
	for _, pattern := range textPatterns {
		expressions = append(expressions, regexp.MustCompile(strings.TrimPrefix(pattern.regexp().String(), "^")))
	}
	return expressions
})

var plainRules = sync.OnceValue(func() (expressions []*regexp.Regexp) {
	for _, rule := range injectionRules {
		expressions = append(expressions, regexp.MustCompile(rule.expression))
	}
	return expressions
})

// plainMatches is the baseline: every pattern run over the whole text by
// package regexp, with no filter in front.
func plainMatches(text string, kinds kind) (spans []span, injection bool) {
	for i, pattern := range numberPatterns {
		for at := 0; pattern.kind&kinds != 0; {
			match := plainNumbers()[i].FindStringIndex(text[at:])
			if match == nil {
				break
			}
			start, end := at+match[0], at+match[1]
			at = start + 1
			// A longer layout can fail its check where a shorter one passes.
			for ; end > start; end-- {
				if piece := text[start:end]; plainNumbers()[i].FindString(piece) == piece && pattern.accepts(text, start, end) {
					spans = append(spans, span{start: start, end: end, kind: pattern.kind})
					break
				}
			}
		}
	}
	for i, pattern := range textPatterns {
		if pattern.kind&kinds == 0 {
			continue
		}
		for _, match := range plainText()[i].FindAllStringSubmatchIndex(text, -1) {
			spans = pattern.accept(spans, text, match, 0)
		}
	}
	squeezed := squeeze(text)
	return merge(spans), slices.ContainsFunc(plainRules(), func(re *regexp.Regexp) bool { return re.MatchString(squeezed) })
}

// matching generates text that a regular expression matches.
func matching(re *regexp.Regexp) *rapid.Generator[string] {
	return rapid.StringMatching(strings.NewReplacer(`\b`, "", "|$", "", "(?i:", "(?:").Replace(re.String()))
}

// suspectText strings together matches, near misses and noise.
func suspectText() *rapid.Generator[string] {
	pieces := []*rapid.Generator[string]{
		rapid.SampledFrom([]string{"4111111111111111", "4111 1111 1111 1111", "6200000000000005", "11010519491231002X", "378282246310005"}),
		rapid.StringMatching(`[ .()\n"\\:=a-c0-9-]{0,4}`),
		rapid.SampledFrom([]string{" ", "中", "４", `\u0034`, "id_card", "phone: ", "***", "\u200b"}),
	}
	var patterns []*rapid.Generator[string]
	for _, re := range slices.Concat(plainNumbers(), plainText(), plainRules()) {
		patterns = append(patterns, matching(re))
	}
	even := rapid.Custom(func(t *rapid.T) string {
		return patterns[rapid.Uint().Draw(t, "pattern")%uint(len(patterns))].Draw(t, "match")
	})
	return rapid.Map(rapid.SliceOfN(rapid.OneOf(append(pieces, even, even)...), 1, 6), func(parts []string) string { return strings.Join(parts, "") })
}

func TestFiltersChangeNoMatch(t *testing.T) {
	testenv.Seed(t, 4000)
	f, texts := New(Config{Redact: Patterns}), suspectText()
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		want, injection := plainMatches(text, f.kinds)
		if got := merge(f.findPatterns(nil, text, detect(text))); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if got := findInjection(text, detect(text)); (got != "") != injection {
			t.Fatalf("got injection %q, want %v", got, injection)
		}
	})
}

func TestLookAtRawJSONChangesNoResult(t *testing.T) {
	testenv.Seed(t, 1500)
	config := Config{Fields: customerFields, Redact: Patterns}
	f, thorough, texts := New(config), New(config), suspectText()
	thorough.searchAll = true
	rapid.Check(t, func(t *rapid.T) {
		result := "{" + quote(texts.Draw(t, "key")) + ":" + quote(texts.Draw(t, "value")) + "}"
		if rapid.Bool().Draw(t, "embedded") {
			result = quote(result)
		}
		got, want := mustView(t, f, result), mustView(t, thorough, result)
		if string(got.JSON) != string(want.JSON) || got.Injection != want.Injection {
			t.Fatalf("got %s %q, want %s %q", got.JSON, got.Injection, want.JSON, want.Injection)
		}
	})
}

func TestLeavingOutTheSecondPassChangesNoResult(t *testing.T) {
	testenv.Seed(t, 2000)
	f := New(Config{Fields: customerFields, Redact: Patterns})
	texts := rapid.OneOf(suspectText(), rapid.StringMatching(`[aB1 -]{3,12}`), rapid.StringMatching(`1380[ -]?0138[ -]?000`))
	rapid.Check(t, func(t *rapid.T) {
		value := texts.Draw(t, "value")
		echo := texts.Draw(t, "before") + rapid.SampledFrom([]string{"", value, lower(value), value[:len(value)/2]}).Draw(t, "echo")
		text := bury(t, `{"note":`+quote(echo)+`,"id_card":`+quote(value)+`,"customer":{"phone":`+quote(texts.Draw(t, "phone"))+`}}`)
		quick, whole := masker{Filter: f}, masker{Filter: f, mustRead: true}
		var got, want string
		quick.twice(func() { got = quick.json(section{json: text}) })
		whole.twice(func() { want = whole.json(section{json: text}) })
		if got != want {
			t.Fatalf("%s gives\n%s, not\n%s", text, got, want)
		}
	})
}
