package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var unknownKeyword = Rule{
	ID:       "unknown-keyword",
	Severity: source.Warning,
	Summary:  "a schema has a keyword or a format that JSON Schema ignores",
	Check:    eachTool(checkKeywords),
}

// schemaKeywords are those of every draft from 4 on.
var schemaKeywords = strings.Fields(`
	$anchor $comment $defs $dynamicAnchor $dynamicRef $id $recursiveAnchor $recursiveRef $ref $schema $vocabulary definitions
	allOf anyOf oneOf not if then else type enum const format
	properties patternProperties additionalProperties unevaluatedProperties propertyNames required minProperties maxProperties
	dependencies dependentRequired dependentSchemas
	items prefixItems additionalItems unevaluatedItems contains minContains maxContains minItems maxItems uniqueItems
	minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern
	title description default examples deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema`)

// foreignKeywords come from OpenAPI, providers and editors. Nobody takes them for limits.
var foreignKeywords = strings.Fields(`id example nullable optional discriminator xml externalDocs propertyOrdering enumNames enumDescriptions markdownDescription`)

// notLimits are the keywords that refuse no value in any draft.
var notLimits = strings.Fields(`definitions title description default examples deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema`)

// firstDraft gives the draft that introduced each validation keyword after draft 4. The validator applies these
// keywords even beside a $ref, in any draft that has them.
var firstDraft = map[string]int{
	"const": 6, "contains": 6, "propertyNames": 6, "if": 7, "then": 7, "else": 7, "prefixItems": 2020,
	"dependentRequired": 2019, "dependentSchemas": 2019, "minContains": 2019, "maxContains": 2019, "unevaluatedItems": 2019, "unevaluatedProperties": 2019,
}

var assertedFormats = strings.Fields(`
	date date-time time duration period email hostname ipv4 ipv6 uri uri-reference uri-template iri iri-reference
	uuid json-pointer relative-json-pointer regex semver`)

func checkKeywords(p *pass, t *tool) {
	for _, at := range slices.Concat(t.input, t.output) {
		for _, field := range at.node.Entries() {
			switch name := field.Name; {
			case at.draft() < firstDraft[name]:
				p.report(field.Pos, fmt.Sprintf("draft %d does not have %s, so it has no effect on %s", at.draft(), name, at.label(t)), "remove $schema")
			case at.node.Get("$ref") != nil && at.draft() < 2019 && slices.Contains(schemaKeywords, name) &&
				firstDraft[name] == 0 && !strings.HasPrefix(name, "$") && !slices.Contains(notLimits, name):
				p.report(field.Pos, fmt.Sprintf("draft %d ignores %s beside $ref, so it has no effect on %s", at.draft(), name, at.label(t)),
					"put the $ref in an allOf, or remove $schema")
			case name == "format" && schema.NamesType(at.node, "string"):
				if meant := typoOf(text(field.Value), assertedFormats); meant != "" {
					p.report(field.Value.Pos, fmt.Sprintf("there is no format %.80q, so %s takes any text", field.Value.Text, at.label(t)), "write "+meant)
				}
			case !slices.Contains(schemaKeywords, name) && !slices.Contains(foreignKeywords, name) && !strings.HasPrefix(name, "x-"):
				p.report(field.Pos, fmt.Sprintf("%.80q is not a JSON Schema keyword, so it has no effect on %s", name, at.label(t)), keywordFix(p, field))
			}
		}
	}
}

// draft is the version of JSON Schema that a subschema is read by: 4, 6, 7, 2019 or 2020.
func (at *subschema) draft() int {
	for ; at != nil; at = at.parent {
		if at.compiled != nil {
			return at.compiled.DraftVersion
		}
	}
	return 2020
}

func keywordFix(p *pass, field source.Field) string {
	if field.Value.Get("type") != nil {
		return p.suggest(field.Name, schemaKeywords, "indent it under properties")
	}
	return p.suggest(field.Name, schemaKeywords, "use a keyword such as maximum, maxLength or enum, or start the name with x- if it is your own")
}

// typoOf returns the known word of which an unknown one is probably a misspelling, or "". The first letter must
// agree, because short words such as byte and date are all near each other.
func typoOf(word string, known []string) string {
	if meant := source.Nearest(word, known); word != "" && meant != "" && meant != word && strings.EqualFold(word[:1], meant[:1]) {
		return meant
	}
	return ""
}
