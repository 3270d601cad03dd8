package lint

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/dogwood-cli/dogwood/internal/lazy"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var toolName = Rule{
	ID:       "tool-name",
	Severity: source.Error,
	Summary:  "a provider rejects the tool's name",
	Check:    eachTool(checkToolName),
}

var argumentName = Rule{
	ID:       "argument-name",
	Severity: source.Error,
	Summary:  "Anthropic rejects an argument's name",
	Check:    eachTool(checkArgumentNames),
}

var rootSchema = Rule{
	ID:       "root-schema",
	Severity: source.Error,
	Summary:  "a provider rejects the top level of input_schema",
	Check:    eachTool(checkRoot),
}

var arrayWithoutItems = Rule{
	ID:       "array-without-items",
	Severity: source.Error,
	Summary:  "OpenAI rejects the whole request when an array has no items schema",
	Check:    eachTool(checkArrayItems),
}

var olderDraftKeyword = Rule{
	ID:       "older-draft-keyword",
	Severity: source.Error,
	Summary:  "Anthropic rejects the whole request when a schema is not valid JSON Schema 2020-12",
	Check:    eachTool(checkOlderDrafts),
}

var descriptionEmpty = Rule{
	ID:       "description-empty",
	Severity: source.Error,
	Summary:  "Bedrock rejects an empty description",
	Check:    eachTool(checkEmptyDescription),
}

var descriptionTooLong = Rule{
	ID:       "description-too-long",
	Severity: source.Warning,
	Summary:  "some OpenAI deployments reject a description of over 1,024 characters",
	Check:    eachTool(checkDescriptionLength),
}

// provider is what one vendor accepts in a tool's definition.
type provider struct {
	id, title   string
	name        lazy.Pattern
	longestName int
	notAtRoot   []string
}

var plainName = lazy.Regexp(`^[A-Za-z0-9_-]+$`)

var providers = []provider{
	{"openai", "OpenAI", plainName, 64, []string{"oneOf", "anyOf", "allOf", "enum", "const", "not"}},
	{"anthropic", "Anthropic", plainName, 128, []string{"oneOf", "anyOf", "allOf"}},
	{"gemini", "Gemini", lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_.:-]*$`), 128, nil},
	{"bedrock", "Bedrock", plainName, 64, nil},
	{"mcp", "MCP", lazy.Regexp(`^[A-Za-z0-9_.-]+$`), 128, nil},
}

func (p *pass) targets(id string) bool { return slices.Contains(p.Settings.Lint.Providers, id) }

// rejecting names the workspace's providers that fail a test; "" if there are none.
func (p *pass) rejecting(rejects func(provider) bool) string {
	var titles []string
	for _, provider := range providers {
		if p.targets(provider.id) && rejects(provider) {
			titles = append(titles, provider.title)
		}
	}
	return series(titles)
}

func checkToolName(p *pass, t *tool) {
	const keepUpstream = "; upstream.tool keeps the name that the server knows"
	if who := p.rejecting(func(v provider) bool { return !v.name.MatchString(t.Name) }); who != "" {
		p.report(t.Pos(), fmt.Sprintf("the name %.80q has characters that are rejected by %s", t.Name, who),
			"start with a letter, and use only ASCII letters, digits, _ and -"+keepUpstream)
	}
	const portable = 64
	length, shorten := utf8.RuneCountInString(t.Name), fmt.Sprintf("shorten it to %d%s", portable, keepUpstream)
	if who := p.rejecting(func(v provider) bool { return length > v.longestName }); who != "" {
		p.report(t.Pos(), fmt.Sprintf("a name of %d characters is rejected by %s", length, who), shorten)
	} else if length > portable && p.targets("anthropic") {
		p.reportAs(source.Warning, t.Pos(), fmt.Sprintf("a name of %d characters is past the %d that Anthropic's older documentation allows", length, portable), shorten)
	}
}

var anthropicKey = lazy.Regexp(`^[a-zA-Z0-9_.-]{1,64}$`)

func checkArgumentNames(p *pass, t *tool) {
	for _, at := range t.input {
		if at.declares() && at.depth == 1 && p.targets("anthropic") && !anthropicKey.MatchString(at.name) {
			p.report(at.pos, fmt.Sprintf("the argument name %.80q in %s is rejected by Anthropic", at.name, t.Name),
				"use 1 to 64 ASCII letters, digits, _, . and -; the server gets the name as written, so if it needs this one, "+
					"drop the argument, or leave anthropic out of lint.providers")
		}
	}
}

func checkRoot(p *pass, t *tool) {
	root := t.Input.Node
	// A schema with no type is exported with one.
	if kind := root.Get("type"); kind != nil && !schema.NamesType(root, "object") {
		if who := p.rejecting(func(provider) bool { return true }); who != "" {
			p.report(kind.Pos, fmt.Sprintf("the input_schema of %s is not an object, which is rejected by %s", t.Name, who),
				"write type: object, and make this value one of its properties")
		}
	}
	for _, field := range root.Fields {
		if who := p.rejecting(func(v provider) bool { return slices.Contains(v.notAtRoot, field.Name) }); who != "" {
			p.report(field.Pos, fmt.Sprintf("%s at the top of the input_schema of %s is rejected by %s", field.Name, t.Name, who),
				"move it inside a property, or declare the arguments as optional and check them in rules: has(args.a) || has(args.b)")
		}
	}
}

func checkArrayItems(p *pass, t *tool) {
	for _, at := range t.input[1:] {
		if p.targets("openai") && schema.NamesType(at.node, "array") && at.node.Get("items") == nil && at.node.Get("$ref") == nil {
			what := at.label(t) + " is"
			if at.keyword != "properties" {
				what = at.label(t) + " holds"
			}
			p.report(at.pos, what+" an array without items, for which OpenAI rejects the whole request", "add items, such as items: {type: string}")
		}
	}
}

// checkOlderDrafts finds the forms that load under an older $schema, and that 2020-12 forbids.
func checkOlderDrafts(p *pass, t *tool) {
	if !p.targets("anthropic") {
		return
	}
	for _, at := range t.input {
		for _, field := range at.node.Fields {
			var what, fix string
			switch {
			case field.Name == "items" && field.Value.Is(source.List):
				what, fix = "a list", "move the list to prefixItems, write items: {}"
			case (field.Name == "exclusiveMinimum" || field.Name == "exclusiveMaximum") && field.Value.Is(source.Bool):
				what, fix = field.Value.Text, "give the bound itself, as in "+field.Name+": 10"
			default:
				continue
			}
			p.report(field.Pos, fmt.Sprintf("%s is %s in %s, as in an older draft, for which Anthropic rejects the whole request", field.Name, what, at.label(t)),
				fix+", and remove $schema")
		}
	}
}

func checkEmptyDescription(p *pass, t *tool) {
	if p.targets("bedrock") && t.Description == "" {
		p.report(t.key("description"), "the empty description of "+t.Name+" is rejected by Bedrock", "say what the tool does")
	}
}

func checkDescriptionLength(p *pass, t *tool) {
	const longest = 1024
	if length := utf8.RuneCountInString(t.Description); length > longest && p.targets("openai") {
		p.report(t.key("description"), fmt.Sprintf("the description of %s has %d characters, and some OpenAI deployments reject more than %d", t.Name, length, longest),
			"shorten it, or move what it says of an argument to that argument's description")
	}
}
