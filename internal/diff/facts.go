package diff

import (
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/expr"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/output"
	"github.com/dogwood-cli/dogwood/internal/schema"
	"github.com/dogwood-cli/dogwood/internal/workspace"
)

// changedFields returns the masks that only one side has.
func changedFields(was, is []output.Field) []output.Field {
	return slices.DeleteFunc(slices.Concat(was, is), func(field output.Field) bool {
		same := func(other output.Field) bool {
			return slices.EqualFunc(field.Path, other.Path, strings.EqualFold) && keepsNoMore(field, other) && keepsNoMore(other, field)
		}
		return slices.ContainsFunc(was, same) && slices.ContainsFunc(is, same)
	})
}

// maskedFacts reports the facts in which a check may find something else once these
// masks and patterns have come or gone: `remember` stores what they leave.
func (p pair) maskedFacts(fields []output.Field, patterns []string) {
	if len(fields)+len(patterns) == 0 {
		return
	}
	readers := map[string][]string{}
	for _, memory := range slices.Concat(p.was.Remember, p.is.Remember) {
		change := maskChange{fields: fields, patterns: len(patterns) > 0, tool: p.is, memory: memory}
		for _, name := range p.readersOf("facts", memory.Fact) {
			if slices.ContainsFunc(slices.Concat(p.base.Versions(name), p.head.Versions(name)), change.reaches) {
				readers[memory.Fact] = append(readers[memory.Fact], name)
			}
		}
	}
	what := map[bool]string{true: "masks", false: "patterns"}[len(fields) > 0]
	for _, fact := range jsonvalue.Keys(readers) {
		s := p.subject
		s.kind, s.tools, s.identity = "remember", asSet(readers[fact]), p.label+" "+what+" "+fact
		s.add(either, "its "+what+" change what facts."+fact+" holds (read by "+listed(s.tools)+")", fields, patterns)
	}
}

// maskChange is a change of a tool's masks, as it bears on one entry of its `remember`.
type maskChange struct {
	fields   []output.Field
	patterns bool
	tool     *workspace.Tool
	memory   *contract.Memory
}

// reaches reports whether a tool's decisions can tell the difference.
func (c maskChange) reaches(reader *workspace.Tool) bool {
	for _, e := range deciding(reader.Contract) {
		for _, read := range e.Reads {
			if !read.ReadsFact(c.memory.Fact) {
				continue
			}
			value := func(from expr.Origin) bool {
				if read.Use == expr.UsePresence && from.Copied {
					return c.names(from.Steps)
				}
				return c.alters(from, looksInside(reader, e))
			}
			condition := func(from expr.Origin) bool { return c.alters(from, false) }
			if slices.ContainsFunc(c.memory.Origins(read), value) || slices.ContainsFunc(c.memory.Conditions(), condition) {
				return true
			}
		}
	}
	return false
}

// alters reports whether the value at an origin may be, or may hold, what the change masks.
// Where no schema gives its type, it is taken for a single value unless it is opened.
func (c maskChange) alters(from expr.Origin, opened bool) bool {
	// A pattern may match in any field.
	if c.patterns || len(from.Steps) == 0 || c.names(from.Steps) {
		return true
	}
	last := from.Steps[len(from.Steps)-1]
	if last == schema.AnyIndex || slices.ContainsFunc(c.fields, func(field output.Field) bool { return hasName(field.Path, last) }) {
		return true
	}
	schema := c.tool.Input
	if from.Variable == "result" {
		schema = c.tool.Output
	}
	if schema != nil {
		if shape := schema.Shape.At(from.Steps); shape.Types() != jsonvalue.AnyType {
			return holdsFields(shape)
		}
	}
	return opened || !from.Copied
}

// names reports whether steps may lead to or through a field whose mask changed.
func (c maskChange) names(steps []string) bool {
	return slices.ContainsFunc(c.fields, func(field output.Field) bool {
		return hasName(steps, field.Path[len(field.Path)-1]) || hasName(steps, strings.Join(field.Path, "."))
	})
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// holdsFields reports whether a value may be an object, or a list with one in it.
func holdsFields(shape *schema.Shape) bool {
	if shape.Type() == "array" {
		shape = shape.At([]string{schema.AnyIndex})
	}
	return shape.Types()&(jsonvalue.ObjectType|jsonvalue.ArrayType) != 0
}

// looksInside reports whether an expression may get at fields that its references to
// facts do not name: in a loop, through a value that it builds, by comparing whole
// objects, or by storing them for another to read.
func looksInside(tool *workspace.Tool, e *expr.Expr) bool {
	return strings.Contains(e.Source, "{") ||
		slices.ContainsFunc(tool.Remember, func(m *contract.Memory) bool { return m.Value == e }) ||
		slices.ContainsFunc(e.Reads, func(read expr.Reference) bool {
			if read.Variable == "args" {
				shape := tool.Input.Shape.At(read.Steps)
				return read.Use != expr.UsePresence && shape != nil && holdsFields(shape)
			}
			return read.Local()
		})
}
