package lint

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var descriptionPurpose = Rule{
	ID:       "description-purpose",
	Severity: source.Warning,
	Summary:  "a description says no more than the tool's name",
	Check:    eachTool(checkPurpose),
}

var descriptionWhenNot = Rule{
	ID:       "description-when-not",
	Severity: source.Warning,
	Summary:  "a description does not say when the tool is the wrong choice",
	Check:    eachTool(checkWhenNot),
}

var descriptionExample = Rule{
	ID:       "description-example",
	Severity: source.Warning,
	Summary:  "a tool with arguments shows no example of them",
	Check:    eachTool(checkExample),
}

var descriptionUnknownTool = Rule{
	ID:       "description-unknown-tool",
	Severity: source.Warning,
	Summary:  "text for the model sends it to a tool that does not exist",
	Check:    checkNamedTools,
}

var (
	emptyWords = setOf(`a an the this that it its of for to in on by from with and or is new existing specific given single
		tool function use used todo tbd fixme description xxx 一个 的 用于`)
	placeholders = setOf("todo tbd fixme")
)

func checkPurpose(p *pass, t *tool) {
	const fix = "say what it does and returns, when not to use it, and give an example"
	if t.Description == "" {
		p.report(t.key("description"), t.Name+" has no description", fix)
		return
	}
	const longestEcho, shortestChinese = 100, 7
	if len(t.Description) > longestEcho {
		return
	}
	said := words(t.Description)
	var added []string
	for _, word := range said {
		inName := slices.ContainsFunc(t.words, func(own string) bool { return singular(own) == singular(word) })
		if !inName && !emptyWords[word] {
			added = append(added, word)
		}
	}
	short := len(said) < 3 && len(t.Description) < 25
	if strings.ContainsFunc(t.Description, isHan) {
		short = utf8.RuneCountInString(t.Description) < shortestChinese
	}
	if len(added) == 0 || short || placeholders[said[0]] {
		p.report(t.key("description"), fmt.Sprintf("the description of %s, %q, says little more than its name", t.Name, t.Description), fix)
	}
}

var limits = phrasesOf(`do not|don't|never|not for|not use|not be used|not to|not intended|not meant|not suitable|not supported|
	does not|doesn't|cannot|can't|must not|should not|shouldn't|will not|won't|avoid|instead|rather than|prefer|preferred|better than|
	only|unless|except|otherwise|deprecated|limited to|scoped to|without|is required|needs to already|must already|
	不要|不能|不可|不得|不应|不應|不适|不適|不用于|不用於|不支持|不会|请勿|請勿|切勿|勿用|禁止|避免|仅|僅|只能|只用|只在|只有|只适|
	改用|请用|請用|请使用|請使用|请调用|而不是|而非|除非|否则`)

// redirection matches "To set labels, use update_issue".
var redirection = lazy.Regexp(`(?:, (?:please )?(?:use|call|see|try)|(?:use|call|see) [^.]*\w_\w[^.]* (?:for|to|if|when)) `)

func checkWhenNot(p *pass, t *tool) {
	prose := normalize(t.Description)
	if t.Description == "" || limits.in(prose) || redirection.MatchString(prose) {
		return
	}
	for word := range strings.FieldsSeq(prose) {
		if word != t.Name && strings.Contains(word, "_") && p.Versions(word) != nil {
			return // A description that names another tool says when to use that one instead.
		}
	}
	p.report(t.key("description"), "the description of "+t.Name+" does not say when not to use it",
		`add a sentence such as "Do not use it for ...: call ... instead."`)
}

var exampleCues = phrasesOf(`example|examples|e.g|eg|for instance|such as|like '|like "|usage:|sample:|
	例如|例：|例:|示例|范例|範例|举例|舉例|例子|样例|比如|譬如|如：|如:|，如|（如|(如|形如`)

// assignment matches an example that has no label: order_id=7, or {"order_id": 7}.
var assignment = lazy.Regexp(`\w=[^\s=]|\{\s*"\w+"\s*:`)

func showsExample(prose string) bool {
	return exampleCues.in(normalize(prose)) || strings.ContainsAny(prose, "={") && assignment.MatchString(prose)
}

func checkExample(p *pass, t *tool) {
	if t.Description == "" || showsExample(t.Description) || t.input[0].find("examples", "example") != nil {
		return
	}
	// Examples on the arguments are as good, if every important argument has one.
	required := t.Input.Shape.Required
	var bare []string
	for _, at := range t.input {
		matters := at.declares() && at.depth == 1 && (slices.Contains(required, at.name) || len(required) == 0 && !pagingWords.hasAny(words(at.name)))
		if matters && !showsValues(at) {
			bare = append(bare, at.name+"=...")
		}
	}
	if len(bare) > 0 {
		p.report(t.key("description"), "the description of "+t.Name+" has no example",
			fmt.Sprintf(`end it with real values: "Example: %s"`, strings.Join(bare[:min(len(bare), 4)], ", ")))
	}
}

var pagingWords = setOf("cursor limit page offset after before")

func showsValues(at *subschema) bool {
	return at.find("examples", "example", "enum", "const", "default") != nil || at.can("boolean") || showsExample(at.description())
}

// mention matches a name after a word that tells the model to call it, or before the word "tool".
var mention = lazy.Regexp(`(?i:\b(call|calling|invoke|use|using|try|prefer|see|via|run)\s+(?:the\s+)?(?:tool\s+)?|(调用|調用|改用|使用|请用|請用|先用)\s*)?` +
	"([`'\"“「]?)([A-Za-z][A-Za-z0-9]*(?:[_-]+[A-Za-z0-9]+)+|[a-z]+(?:[A-Z][a-z0-9]+)+)[`'\"”」]?" +
	`(\s+tool\b|\s*工具|\s+instead\b|[*=/:]|\.\w)?`)

var mentionCues = phrasesOf("call|calling|invoke|use|using|try|prefer|see|via|run|tool|用|工具")

// namedTools returns the names in prose that can only be meant as tools.
func namedTools(prose string) []string {
	if !mentionCues.in(normalize(prose)) {
		return nil
	}
	var names []string
	for _, found := range mention.FindAllStringSubmatch(prose, -1) {
		cue, quoted, name, after := strings.ToLower(found[1]+found[2]), found[3] != "", found[4], strings.TrimSpace(found[5])
		parts := words(name)
		snake := strings.Contains(name, "_") && name != strings.ToUpper(name)
		acts := isVerb(parts[0]) || snake && isVerb(parts[len(parts)-1])
		switch {
		case strings.Contains(name, "-") && !snake && !quoted: // "use read-only mode"
		case after == "tool" || after == "工具":
			names = append(names, name)
		case cue == "" || after != "" && after != "instead" && after != ":":
		case acts && name != strings.ToUpper(name), snake && (after == "instead" || callWords[cue]):
			names = append(names, name)
		}
	}
	return names
}

var callWords = setOf("call calling invoke 调用 調用 改用")

func checkNamedTools(p *pass) {
	if p.brokenContracts {
		return
	}
	// An argument or one of its choices may look just like a tool.
	arguments, renamed := wordSet{}, map[string]string{}
	for _, t := range p.all {
		renamed[t.Upstream.Tool] = t.Name
		for _, at := range slices.Concat(t.input, t.output) {
			arguments[at.name] = true
			for _, choice := range at.node.Get("enum").Elements() {
				arguments[choice.Text] = true
			}
		}
	}
	for t := range p.tools() {
		for _, prose := range t.guidance() {
			for _, name := range namedTools(prose.Text) {
				if p.Versions(name) != nil || arguments[name] {
					continue
				}
				fix := "name a tool that the workspace has, or remove the advice"
				if renamed[name] != "" {
					fix = "write " + renamed[name] + ", its name in this workspace"
				} else if nearest := p.nearest(name, p.names); nearest != "" {
					fix += "; the nearest name is " + nearest
				}
				p.report(positionOf(prose.Pos, prose.Text, name), "the model is told about "+name+", and there is no such tool", fix)
			}
		}
	}
}

// guidance returns the texts that tell a model what to do with a tool.
func (t *tool) guidance() []*source.Node {
	texts := []*source.Node{t.Own.Get("description"), t.Node.Get("fallback"), t.Node.Get("output").Get("hint")}
	for _, rule := range t.Rules {
		texts = append(texts, rule.Node.Get("fix"))
	}
	for _, at := range t.input {
		texts = append(texts, at.node.Get("description"))
	}
	return slices.DeleteFunc(texts, func(n *source.Node) bool { return text(n) == "" })
}
