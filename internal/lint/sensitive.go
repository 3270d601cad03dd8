package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/dogwood-cli/dogwood/internal/source"
)

var unknownSensitiveField = Rule{
	ID:       "unknown-sensitive-field",
	Severity: source.Warning,
	Summary:  "a sensitive field names nothing in the arguments or the result",
	Check:    checkSensitiveFields,
}

func checkSensitiveFields(p *pass) {
	// A match document's entry need only fit one of its tools.
	fits, fixes := map[*source.Node]bool{}, map[*source.Node]string{}
	for _, t := range p.all {
		for _, entry := range listed(t.Node.Get("sensitive_fields")) {
			name := cmp.Or(entry.Get("field"), entry)
			if fix := t.lacksField(name.Text); fix == "" {
				fits[name] = true
			} else if p.appliesTo(t) && fixes[name] == "" {
				fixes[name] = fix
			}
		}
	}
	for name, fix := range fixes {
		if !fits[name] {
			p.report(name.Pos, "the sensitive field "+name.Text+" is in neither input_schema nor output_schema, so it may mask nothing", fix)
		}
	}
}

// lacksField returns a fix if no argument or result is likely to have the field; else "".
func (t *tool) lacksField(dotted string) string {
	var declared []string
	for _, at := range slices.Concat(t.input, t.output) {
		if at.keyword == "properties" {
			declared = append(declared, at.name)
		}
	}
	isDeclared := func(name string) bool {
		return slices.ContainsFunc(declared, func(known string) bool { return strings.EqualFold(known, name) })
	}
	if isDeclared(dotted) {
		return ""
	}
	path := strings.Split(dotted, ".")
	for i, name := range path {
		if isDeclared(name) {
			continue
		}
		if at := slices.IndexFunc(declared, func(known string) bool { return isTypo(name, known) }); at >= 0 {
			path[i] = declared[at]
			return "write " + strings.Join(path, ".")
		}
		if t.output != nil && !slices.ContainsFunc(slices.Concat(t.input[1:], t.output), (*subschema).freeForm) {
			return "correct its name, or declare it in output_schema"
		}
	}
	return ""
}

// isTypo reports whether two names differ only in separators, in one letter, or in the order of two letters.
func isTypo(a, b string) bool {
	const shortest = 5
	x, y := []rune(strings.Join(words(a), "")), []rune(strings.Join(words(b), ""))
	if len(x) < shortest {
		return slices.Equal(x, y)
	}
	distance := levenshtein.ComputeDistance(string(x), string(y))
	slices.Sort(x)
	slices.Sort(y)
	return distance <= 1 || distance == 2 && slices.Equal(x, y)
}

// freeForm reports whether the value may hold fields that the schema does not spell out.
func (at *subschema) freeForm() bool {
	others := at.find("additionalProperties", "patternProperties")
	switch {
	case at.refines:
		return false
	case others != nil && others.Text != "false", at.find("type", "enum", "const") == nil:
		return true
	case at.depth == 0 && at.can("string"): // Text may hold JSON, or labelled values.
		return true
	}
	return at.can("object") && others == nil || at.can("array") && at.items() == nil
}
