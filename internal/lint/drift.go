package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/convert/tools"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/wording"
)

// drift is one way in which an upstream's tool is not what its contract says.
type drift struct {
	pos      source.Position
	what     string // follows the tool's name
	severity source.Severity
	wording  bool
}

func reworded(at source.Position, what, was, now string) drift {
	changes := fmt.Sprintf("%q", wording.ChangedSentences(was, now))
	if hidden, _ := findHidden(now); hidden != "" {
		return drift{at, what + ", which holds " + hidden + ": " + changes, source.Error, true}
	}
	return drift{at, what + ": " + changes, source.Warning, true}
}

// schemaDrift compares a contract's schemas with the upstream's. A contract that is stricter is not reported,
// because other lint rules ask users to tighten it.
func schemaDrift(t *tool, listed tools.Tool) []drift {
	input := comparison{noun: "argument", breaking: source.Error}
	input.compare("", t.Input.Node, listed.Input)
	if t.Output == nil || listed.Output == nil {
		return input.found
	}
	result := comparison{noun: "result field", breaking: source.Warning}
	result.compare("", t.Output.Node, listed.Output)
	return append(input.found, result.found...)
}

type comparison struct {
	noun     string
	breaking source.Severity // of a difference that fails calls which the contract allows
	found    []drift
}

func (c *comparison) add(at source.Position, severity source.Severity, format string, args ...any) {
	c.found = append(c.found, drift{pos: at, what: fmt.Sprintf(format, args...), severity: severity})
}

func (c *comparison) compare(path string, ours, theirs *source.Node) {
	subject := "the " + c.noun + " " + path
	if path == "" {
		subject = "its " + c.noun + "s"
	}
	c.compareProperties(path, ours, theirs)
	for _, field := range theirs.Fields {
		own := ours.Get(field.Name)
		at := cmp.Or(own, ours).Pos
		switch keyword := field.Name; {
		case keyword == "properties", keyword == "required", keyword == "$schema", strings.HasPrefix(keyword, "x-"):
		case keyword == "description", keyword == "title":
			if !sameWording(text(own), field.Value.Text) {
				c.found = append(c.found, reworded(at, "has another "+keyword+" for "+subject, text(own), field.Value.Text))
			}
		case keyword == "items" && own.Is(source.Map) && field.Value.Is(source.Map):
			c.compare(path+"[]", own, field.Value)
		case own != nil && atLeastAsStrict(keyword, own, field.Value):
		case own != nil && (keyword == "type" || keyword == "enum"):
			c.add(at, c.breaking, "has %s %.200s for %s", keyword, field.Value.JSON(), subject)
		default:
			c.add(at, source.Warning, "has %s %.200s for %s", keyword, field.Value.JSON(), subject)
		}
	}
}

func (c *comparison) compareProperties(path string, ours, theirs *source.Node) {
	inner := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	requires := func(schema *source.Node, name string) bool {
		return slices.ContainsFunc(schema.Get("required").Elements(), func(n *source.Node) bool { return n.Text == name })
	}
	for _, name := range theirs.Get("required").Elements() {
		// The gateway fills in a default.
		if !requires(ours, name.Text) && ours.Get("properties").Get(name.Text).Get("default") == nil {
			c.add(cmp.Or(ours.Get("required"), ours).Pos, c.breaking, "requires the %s %s", c.noun, inner(name.Text))
		}
	}
	for _, field := range theirs.Get("properties").Entries() {
		if own := ours.Get("properties").Get(field.Name); own != nil {
			c.compare(inner(field.Name), own, field.Value)
		} else if !requires(theirs, field.Name) {
			c.add(ours.Pos, source.Warning, "has an optional %s %s that the contract lacks", c.noun, inner(field.Name))
		}
	}
	others := theirs.Get("additionalProperties")
	if others != nil && others.Text != "false" || path != "" && theirs.Get("properties") == nil {
		return // The contract spells out what the upstream leaves free.
	}
	for _, field := range ours.Get("properties").Entries() {
		if theirs.Get("properties").Get(field.Name) == nil {
			c.add(field.Pos, c.breaking, "has no %s %s", c.noun, inner(field.Name))
		}
	}
}

func atLeastAsStrict(keyword string, ours, theirs *source.Node) bool {
	switch {
	case keyword == "type", keyword == "enum":
		allowed := func(own *source.Node) bool {
			return slices.ContainsFunc(orOne(theirs), func(other *source.Node) bool {
				return jsonvalue.Equal(own.Value(), other.Value()) || keyword == "type" && own.Text == "integer" && other.Text == "number"
			})
		}
		return !slices.ContainsFunc(orOne(ours), func(own *source.Node) bool { return !allowed(own) })
	case keyword == "additionalProperties" && ours.Text == "false":
		return true
	case ours.Is(source.Number) && theirs.Is(source.Number):
		order := jsonvalue.Decimal(jsonvalue.Number(ours.Text)).Cmp(jsonvalue.Decimal(jsonvalue.Number(theirs.Text)))
		bound := strings.ToLower(keyword)
		return order == 0 || order < 0 && strings.Contains(bound, "max") || order > 0 && strings.Contains(bound, "min")
	}
	return jsonvalue.Equal(ours.Value(), theirs.Value())
}

// orOne returns a list's items, or any other value as a list of one.
func orOne(n *source.Node) []*source.Node {
	if n.Is(source.List) {
		return n.Items
	}
	return []*source.Node{n}
}
