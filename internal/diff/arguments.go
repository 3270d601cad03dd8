package diff

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dogwood-cli/dogwood/internal/diff/schemadiff"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/schema"
)

// A caller is hurt when an input accepts less, and a reader when an output may be more.
var (
	inputSeverity = map[schemadiff.Effect]Severity{
		schemadiff.Narrower: Breaking, schemadiff.Wider: Safe, schemadiff.Added: Safe,
		schemadiff.Removed: Breaking, schemadiff.Unknown: Breaking, schemadiff.Reworded: Behaviour,
	}
	outputSeverity = map[schemadiff.Effect]Severity{
		schemadiff.Narrower: Safe, schemadiff.Wider: Breaking, schemadiff.Added: Safe,
		schemadiff.Removed: Breaking, schemadiff.Unknown: Breaking, schemadiff.Reworded: Behaviour,
	}
)

func sameSchema(was, is *schema.Schema) bool {
	return bytes.Equal(was.Node.JSON(), is.Node.JSON()) || jsonvalue.Equal(was.Node.Value(), is.Node.Value())
}

func (p pair) input() {
	was, is := p.was.Input, p.is.Input
	if sameSchema(was, is) {
		return
	}
	found := schemadiff.Arguments(was.Compiled, is.Compiled)
	// An argument that only a branch declares is refused once no branch does.
	for _, name := range without(was.Shape.Names(), is.Shape.Names()) {
		if !slices.ContainsFunc(found, func(d schemadiff.Difference) bool { return d.Path == name && d.Effect == schemadiff.Removed }) {
			found = append(found, schemadiff.Difference{Path: name, Effect: schemadiff.Removed, What: "was removed"})
		}
	}
	// One change is not listed as safe too.
	differences := map[string]int{}
	for _, d := range found {
		differences[d.Path]++
	}
	judged := slices.Concat(p.presence(found), p.numberTypes())
	found = slices.DeleteFunc(found, func(d schemadiff.Difference) bool {
		return inputSeverity[d.Effect] == Safe && differences[d.Path] == 1 && slices.Contains(judged, d.Path)
	})
	p.schema(found, inputSeverity, was, is, "the input", "the argument ")
	for _, name := range is.Shape.Names() {
		p.defaults(name, name, was.Shape.Properties[name], is.Shape.Properties[name], map[[2]*schema.Shape]bool{})
	}
}

func (p pair) output() {
	switch was, is := p.was.Output, p.is.Output; {
	case was == nil && is == nil:
	case was == nil:
		p.add(Safe, "output_schema was added", canonical(is.Node))
	case is == nil:
		p.add(Breaking, "output_schema was removed", canonical(was.Node))
	case !sameSchema(was, is):
		p.schema(schemadiff.Values(was.Compiled, is.Compiled), outputSeverity, was, is, "the result", "the result's ")
	}
}

func (p pair) schema(found []schemadiff.Difference, severity map[schemadiff.Effect]Severity, was, is *schema.Schema, whole, part string) {
	for _, d := range found {
		what, s := whole, p.subject
		if d.Path != "" {
			what, s = part+d.Path, p.placed(is.Node.Get("properties").Get(d.Argument()))
			s.argument = d.Argument()
		}
		// A check that head adds is only as good as what the schema lets it see.
		s.restrains = p.kind == "input_schema" && d.Effect != schemadiff.Reworded && (d.Path == "" || p.readsArgument(d.Argument()))
		content := []any{d.Detail}
		if d.Vague {
			content = append(content, canonical(was.Node), canonical(is.Node))
		}
		s.add(severity[d.Effect], what+" "+d.What, content...)
	}
}

// defaults compares what is filled in for an argument and all under it. A new
// argument has no shape on the old side.
func (p pair) defaults(argument, path string, was, is *schema.Shape, seen map[[2]*schema.Shape]bool) {
	if is == nil || seen[[2]*schema.Shape{was, is}] {
		return
	}
	seen[[2]*schema.Shape{was, is}] = true
	show := func(shape *schema.Shape) string {
		if shape == nil || shape.Default == nil {
			return "none"
		}
		return string(jsonvalue.Canonical(*shape.Default))
	}
	if before, after := show(was), show(is); before != after {
		s := p.placed(p.is.Input.Node.Get("properties").Get(argument))
		s.kind = "default"
		message := fmt.Sprintf("the default of %s changed from %s to %s", path, clip(before), clip(after))
		if p.readsArgument(argument) {
			s.add(either, message, before, after)
		} else if was != nil {
			s.add(Behaviour, message, before, after)
		}
	}
	var old schema.Shape
	if was != nil {
		old = *was
	}
	p.defaults(argument, path+"[]", old.Items, is.Items, seen)
	for _, name := range is.Names() {
		p.defaults(argument, path+"."+name, old.Properties[name], is.Properties[name], seen)
	}
}
