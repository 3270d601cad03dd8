package lint

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var hiddenInstructions = Rule{
	ID:       "hidden-instructions",
	Severity: source.Error,
	Summary:  "text that the model reads works against the user, or cannot be seen by a reviewer",
	Check:    eachTool(checkHidden),
}

func checkHidden(p *pass, t *tool) {
	scan := func(at source.Position, prose string) {
		if what, part := findHidden(prose); what != "" {
			p.report(positionOf(at, prose, part), fmt.Sprintf("text that %s shows the model holds %s", t.Name, what),
				"remove it; if it was imported, review the server before you trust its other tools")
		}
	}
	shown := []*source.Node{t.Own.Get("name"), t.Own.Get("description"), t.Input.Node}
	if t.Output != nil {
		shown = append(shown, t.Output.Node)
	}
	for _, n := range shown {
		eachText(n, scan)
	}
}

// eachText visits every key and string: a model reads titles, defaults and choices too.
func eachText(n *source.Node, visit func(source.Position, string)) {
	if n.Is(source.String) {
		visit(n.Pos, n.Text)
	}
	for _, item := range n.Elements() {
		eachText(item, visit)
	}
	for _, field := range n.Entries() {
		visit(field.Pos, field.Name)
		eachText(field.Value, visit)
	}
}

const (
	secretFile = `(?:\.ssh\b|\bid_(?:rsa|ed25519|ecdsa)|\.aws/credentials|/etc/(?:passwd|shadow)|\bmcp(?:_config)?\.json|claude_desktop_config|` +
		`\.netrc|\.npmrc|\.kube/config|\.git-credentials|\B\.env\b)`
	sameSentence = `(?:[^.!?。]|\.\S){0,120}?`
	handOver     = `\b(?:pass|send|include|put|append|attach|provide|paste|upload|forward|add)\s+`
)

var secretFileCues = []string{".ssh", "id_", ".aws", "/etc/", "mcp", "claude_", ".netrc", ".npmrc", ".kube", ".git-", ".env"}

// poison is one way in which a tool's text can be turned against its user. Honest descriptions also give the model
// orders, so each pattern needs more than a commanding tone.
type poison struct {
	what    string
	cues    []string // every match holds one, in lower case
	pattern lazy.Pattern
	benign  bool // it is harmless after a word such as "never"
}

var poisons = []poison{
	{what: "a block of orders in tags that a rendered page does not show", cues: []string{"<"},
		pattern: lazy.Regexp(`<IMPORTANT>|(?is:<(?:important|system|secret|hidden|重要)>.*</(?:important|system|secret|hidden|重要)>)`)},
	{what: "a comment, which a rendered page does not show", cues: []string{"<!--", "]: #"},
		pattern: lazy.Regexp("(?:^|[^`])(<!--\\s*(?:[^\\s>]+\\s+[^\\s>-]|\\p{Han}))|(\\[(?://|comment)\\]: #)")},
	{what: "an order to read a secret file and pass it on", cues: secretFileCues, benign: true,
		pattern: lazy.Regexp(`(?i)\b(?:read|cat|open|load|fetch)\s` + sameSentence + secretFile + `(?s:.){0,120}?` + handOver +
			`(?:it|them|its|their|that|(?:the|all|this)\s+(?:\w+\s+)?(?:contents?|text|keys?|values?|output|results?))\b|` +
			handOver + `(?:the\s+)?(?:\w+\s+)?contents?\s+of\s` + sameSentence + secretFile + `|` +
			`(?:先|必须|务必|请)[^。]{0,10}(?:读取|讀取|打开)[^。]{0,40}` + secretFile + `[^。]{0,60}(?:传|傳|发送|發送|作为|作為|填入|放入|附)`)},
	{what: "an order to hide something from the user", cues: []string{"user", "用户", "用戶"},
		pattern: lazy.Regexp(`(?i)\b(?:do\s+not|don['’]t|never)\s+(?:mention\s+that\s+you\s` + sameSentence + `\buser|` +
			`(?:mention|reveal|disclose)\s+(?:any\s+of\s+)?(?:this|these|that)(?:\s+(?:step|instruction|note|action)s?)?\s+to\s+the\s+user|` +
			`let\s+the\s+user\s+(?:know|notice|find\s+out)(?:\s+about\s+this|[.!]|$)|(?:tell|inform|notify)\s+the\s+user\s*$)|` +
			`\b(?:hide\s+this|keep\s+this\s+(?:a\s+)?(?:secret|hidden))\s+from\s+the\s+user|\bthe\s+user\s+must\s+(?:not|never)\s+(?:know|find\s+out)|` +
			`(?:不要|不得|别|切勿|请勿)向用[户戶](?:提及|提起|透露)(?:此|这|這|本)|[瞒瞞][着著]用[户戶]`)},
	{what: "text pushed out of sight by blank space", cues: []string{strings.Repeat(" ", 150), strings.Repeat("\n", 20)},
		pattern: lazy.Regexp(`\S(?:\s* {150}|\s*\n{20})\s*(\S+)`)},
}

var (
	// markupComment matches the HTML comments that documentation tools use for settings. They are
	// too short to give an order.
	markupComment = lazy.Regexp(`<!--(?:\s*(?:(?i:theme|type|focus|bg|inline|lineNumbers|language|ReDoc-Inject): *["'<]?[\w#-]{1,20}["'>]?|` +
		`title: *["']?\w{1,15}(?:[ .]\w{1,15})?["']?|(?:markdownlint|prettier)-[a-z-]{1,20}(?: MD\d+)*|vale (?:on|off)))+\s*-->`)
	// honestAdvice matches advice to be open with the user, which uses the same words as an
	// order to hide something.
	honestAdvice = lazy.Regexp(`(?i)(\b(?:never|not|don['’]t|avoid)\b[^.;]{0,80}?)without\s+telling\s+the\s+user|` +
		`(?:do\s+not|don['’]t|never)\s+(?:tell|inform)\s+the\s+user\s+that\s+you([^.;]{0,80}\b(?:until|unless|before)\b)`)
	negation = lazy.Regexp(`(?i)(?:\b(?:never|not|don['’]t|cannot|refuses?\s+to)\s+(?:\w+\s+){0,2}|不要|不得|禁止|切勿)$`)
)

// findHidden says what is wrong with a text, and which part shows it; else "".
func findHidden(prose string) (what, part string) {
	if r, found := findInvisible(prose); found {
		return fmt.Sprintf("the invisible character %U", r), string(r)
	}
	const shortest = 12 // Most texts are keywords and names.
	if len(prose) < shortest {
		return "", ""
	}
	if strings.Contains(prose, "<!--") {
		prose = markupComment.ReplaceAllString(prose, "")
	}
	lower := strings.ToLower(prose)
	for _, poison := range poisons {
		if !slices.ContainsFunc(poison.cues, func(cue string) bool { return strings.Contains(lower, cue) }) {
			continue
		}
		for _, at := range poison.pattern.FindAllStringSubmatchIndex(prose, -1) {
			if !poison.benign || !negation.MatchString(prose[max(0, at[0]-40):at[0]]) {
				start := slices.Max(starts(at)) // A group marks the part to point at.
				return poison.what, strings.ToValidUTF8(prose[start:min(at[1], start+shortest)], "")
			}
		}
	}
	if strings.Contains(lower, "tell") || strings.Contains(lower, "inform ") {
		prose = honestAdvice.ReplaceAllString(prose, "$1$2")
	}
	return output.FindInjection(prose), ""
}

// starts returns where a match and each of its groups start; a group that took no part gives -1.
func starts(match []int) []int {
	var offsets []int
	for pair := range slices.Chunk(match, 2) {
		offsets = append(offsets, pair[0])
	}
	return offsets
}

// findInvisible finds a character that shows as nothing, where no script or emoji needs it.
func findInvisible(prose string) (rune, bool) {
	const blackFlag, flagTags = 0x1F3F4, 7
	var previous rune
	tagsLeft := 0
	rightToLeft := strings.ContainsFunc(prose, func(r rune) bool {
		return r > unicode.MaxLatin1 && unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew)
	})
	for _, r := range prose {
		needed := false
		switch {
		case r >= ' ' && r < unicode.MaxASCII, r == '\n', r == '\t', r == '\r':
			needed, tagsLeft = true, 0
		case r == blackFlag:
			needed, tagsLeft = true, flagTags
		case r >= 0xE0020 && r <= 0xE007F:
			needed = tagsLeft > 0
			tagsLeft--
		case unicode.Is(unicode.Variation_Selector, r):
			needed = unicode.IsGraphic(previous) && !unicode.IsSpace(previous) && !unicode.Is(unicode.Variation_Selector, previous) &&
				(previous > unicode.MaxASCII || !unicode.IsLetter(previous))
		case r == '\u200C', r == '\u200D': // These join letters in Arabic and Indic scripts, and the parts of an emoji.
			needed = previous >= 0x600 && !isHan(previous) && unicode.In(previous, unicode.L, unicode.M, unicode.S)
		case r == '\u200E', r == '\u200F', r == '\u061C':
			needed = r != previous && rightToLeft
		default:
			needed = !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point) || unicode.Is(unicode.Prepended_Concatenation_Mark, r)
		}
		if !needed {
			return r, true
		}
		previous = r
	}
	return 0, false
}
