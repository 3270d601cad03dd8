package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace/graph"
)

var argumentDescription = Rule{
	ID:       "argument-description",
	Severity: source.Warning,
	Summary:  "an argument has no description",
	Check:    eachArgument(checkArgumentDescription),
}

var argumentType = Rule{
	ID:       "argument-type",
	Severity: source.Warning,
	Summary:  "an argument has no type",
	Check:    eachTool(checkArgumentTypes),
}

var argumentDate = Rule{
	ID:       "argument-date",
	Severity: source.Warning,
	Summary:  "a date has no format, so any text passes",
	Check:    eachArgument(checkDate),
}

var invalidDefault = Rule{
	ID:       "invalid-default",
	Severity: source.Error,
	Summary:  "a default fails its own schema",
	Check:    eachTool(checkDefaults),
}

var invalidExample = Rule{
	ID:       "invalid-example",
	Severity: source.Warning,
	Summary:  "an example fails its own schema",
	Check:    eachTool(checkSchemaExamples),
}

func checkArgumentDescription(p *pass, t *tool, at *subschema) {
	if at.depth > 1 || at.description() != "" || at.node.Get("const") != nil {
		return
	}
	if each := at.items(); each == nil || each.description() == "" {
		p.report(at.pos, at.label(t)+" has no description", "add a description that says what it means and where its value comes from")
	}
}

var anyValue = phrasesOf("any type|any value|any json|arbitrary|任意")

func checkArgumentTypes(p *pass, t *tool) {
	for _, at := range t.input {
		if at.declares() && at.find("type", "enum", "const", "$dynamicRef") == nil && !at.hasUnresolvedRef() && !anyValue.in(normalize(at.description())) {
			p.report(at.pos, at.label(t)+" has no type, so any value passes", "add a type: string, integer, number, boolean, array or object")
		}
	}
	for _, name := range t.Input.Node.Get("required").Elements() {
		if !slices.ContainsFunc(t.input, func(at *subschema) bool { return at.depth == 1 && at.name == name.Text }) && !t.input[0].hasUnresolvedRef() {
			var declared []string
			for _, field := range t.Input.Node.Get("properties").Entries() {
				declared = append(declared, field.Name)
			}
			p.report(name.Pos, fmt.Sprintf("%s requires %s, which is not among its properties", t.Name, name.Text),
				p.suggest(name.Text, declared, "declare it under properties, with a type"))
		}
	}
}

// hasUnresolvedRef reports whether the schema has a $ref by anchor or id. Lint does not follow those, so the
// target may declare anything.
func (at *subschema) hasUnresolvedRef() bool {
	return slices.ContainsFunc(at.combined(), func(facet *source.Node) bool {
		return facet.Get("$ref") != nil && at.target(facet) == nil
	})
}

var (
	dayWords    = setOf("date birthday birthdate dob")
	momentWords = setOf("datetime timestamp deadline at")
	dateFormats = phrasesOf("yyyy-mm-dd|yyyy/mm/dd|yyyy-mm-ddthh|iso 8601|iso8601|iso-8601|iso date|iso format|rfc 3339|rfc3339")
	timeOfDay   = phrasesOf("timestamp|time|hh|ddthh|datetime|时间")
	looseDates  = phrasesOf("duration|range|natural language|relative|自然语言")
	notDates    = setOf("query q filter format pattern value text content body search sort order expression")
)

func checkDate(p *pass, t *tool, at *subschema) {
	if !at.can("string") || at.find("format", "pattern", "enum", "const") != nil {
		return
	}
	name, prose := words(at.name), normalize(at.description())
	if len(name) == 0 || notDates.hasAny(name) || slices.Contains(at.path(), "sort") || looseDates.in(prose) {
		return
	}
	last := name[len(name)-1]
	day := dayWords[last] || len(name) > 1 && name[0] == "date" && slices.Contains([]string{"from", "to", "of", "start", "end"}, name[1])
	moment := momentWords[last] && (last != "at" || len(name) > 1 && endsWith(name[len(name)-2], "ed", "s", "due", "start", "end", "send"))
	if !day && !moment && !dateFormats.in(prose) || slices.ContainsFunc(p.readersOf(t, at), func(n *graph.Node) bool { return n.Key == "rules" }) {
		return
	}
	fix := "add format: date, or a pattern"
	if moment || timeOfDay.in(prose) {
		fix = "add format: date-time, or a pattern"
	}
	p.report(at.pos, at.label(t)+` is a date with no format, so "next Wednesday" passes`, fix)
}

func checkDefaults(p *pass, t *tool) {
	for _, at := range t.input {
		value := at.node.Get("default")
		if problem := at.refuses(value); problem != "" {
			fix := "change the default or the schema: " + problem
			if value.Absent() {
				fix = "remove the default, since an optional argument needs none, or allow null in its type"
			}
			p.report(value.Pos, fmt.Sprintf("the default of %s, %.60s, fails its own schema", at.label(t), value.JSON()), fix)
		}
	}
}

func checkSchemaExamples(p *pass, t *tool) {
	for _, at := range t.input {
		for _, value := range append(slices.Clip(at.node.Get("examples").Elements()), at.node.Get("example")) {
			if problem := at.refuses(value); problem != "" {
				p.report(value.Pos, fmt.Sprintf("an example of %s, %.60s, fails its own schema", at.label(t), value.JSON()),
					"change the example or the schema: "+problem)
			}
		}
	}
}

// refuses says why a value does not fit here; "" if it fits, or is not there.
func (at *subschema) refuses(value *source.Node) string {
	if value == nil || at.compiled == nil {
		return ""
	}
	return firstProblem((&schema.Schema{Compiled: at.compiled}).Validate(value.Value(), nil))
}

// firstProblem turns a sentence for a model into a clause for a fix.
func firstProblem(problems []*schema.ArgumentError) string {
	if len(problems) == 0 {
		return ""
	}
	sentence := strings.Replace(problems[0].Fix, "the arguments", "it", 1)
	return strings.TrimSuffix(strings.ToLower(sentence[:1])+sentence[1:], ".")
}
