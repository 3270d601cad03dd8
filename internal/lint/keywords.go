package lint

import (
	"fmt"
	"slices"
	"strings"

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

var assertedFormats = strings.Fields(`
	date date-time time duration period email hostname ipv4 ipv6 uri uri-reference uri-template iri iri-reference
	uuid json-pointer relative-json-pointer regex semver`)

func checkKeywords(p *pass, t *tool) {
	for _, at := range slices.Concat(t.input, t.output) {
		for _, field := range fields(at.node) {
			switch name := field.Name; {
			case name == "format" && hasType(at.node, "string"):
				if meant := slipFor(text(field.Value), assertedFormats); meant != "" {
					p.report(field.Value.Pos, fmt.Sprintf("there is no format %.80q, so %s takes any text", field.Value.Text, at.label(t)), "write "+meant)
				}
			case !slices.Contains(schemaKeywords, name) && !slices.Contains(foreignKeywords, name) && !strings.HasPrefix(name, "x-"):
				p.report(field.Pos, fmt.Sprintf("%.80q is not a JSON Schema keyword, so it has no effect on %s", name, at.label(t)), keywordFix(p, field))
			}
		}
	}
}

func keywordFix(p *pass, field source.Field) string {
	if field.Value.Get("type") != nil {
		return p.suggest(field.Name, schemaKeywords, "indent it under properties")
	}
	return p.suggest(field.Name, schemaKeywords, "use a keyword such as maximum, maxLength or enum, or start the name with x- if it is your own")
}

// slipFor returns the known word that an unknown one is a slip for, or "". Short
// words are all near each other, as byte and date are, so the first letter must agree.
func slipFor(word string, known []string) string {
	if meant := source.Nearest(word, known); word != "" && meant != "" && meant != word && strings.EqualFold(word[:1], meant[:1]) {
		return meant
	}
	return ""
}
