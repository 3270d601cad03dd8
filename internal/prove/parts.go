package prove

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/guard"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/policy"
	"github.com/dogwood-cli/dogwood/internal/policytest"
)

// A call is decided once for each of its parts, and the strictest answer wins. In a question,
// context.part stands for any one of them. Each real call is a model, with the part that a
// claim is about, or with the part that got the strictest answer.

// part is one part of a call, or none.
type part struct {
	*field
	is map[guard.Kind]string
}

func (p part) attribute(name string) *field { return p.get().fields[name] }

// addParts puts any one part in the policies' context.
func (c *call) addParts(made string) {
	c.part = c.anyPart()
	c.context.fields[contract.PartName] = c.part.field
	c.atEnd = append(c.atEnd, func() {
		arguments, all := c.pathArguments()
		if !all || c.looseParts || !c.part.tested && c.part.built == nil {
			return
		}
		var given, sources, asWritten []string
		for _, argument := range arguments {
			given = append(given, c.isGiven(argument))
			sources = append(sources, c.and(c.isGiven(argument), c.isPathOf(c.part, argument)))
			if c.part.built != nil && c.part.attribute("path").built != nil {
				asWritten = append(asWritten, c.same(c.part.attribute("path").built.term, argument.get().term))
			}
		}
		c.wantExact(c.or(asWritten...)) // An example has no working folder.
		c.assert(c.implies(made, c.and(c.same(c.part.present, c.or(given...)), c.implies(c.part.present, c.or(sources...)))))
	})
}

// pathArguments returns those that hold one path, and whether the call has no other parts.
func (c *call) pathArguments() (arguments []*field, all bool) {
	for _, path := range c.tool.Paths {
		name := path.Names[0]
		f, shape := c.context.fields[name], c.tool.Input.Shape.Properties[name]
		if len(path.Names) == 1 && f != nil && shape != nil && shape.Default == nil && c.tool.Cedar.Context.Attributes[name].Type.Kind == policy.String {
			arguments = append(arguments, f)
		}
	}
	return arguments, len(arguments) == len(c.tool.Paths) && c.tool.Shell == nil && c.tool.Name != c.ws.Settings.DefaultContract
}

// isGiven says that an argument holds a path.
func (c *call) isGiven(argument *field) string {
	return c.and(argument.has(), not(c.same(argument.get().term, `""`)))
}

// isPathOf says that a part comes from an argument. A relative path is joined to a folder that may be anything.
func (c *call) isPathOf(p part, argument *field) string {
	if p.built == nil || p.attribute("path").built == nil && p.attribute("name").built == nil && !p.attribute("relative").tested {
		return yes
	}
	written, path := argument.get().term, p.attribute("path").get().term
	c.wantClean(written)
	keepsName := c.or(c.same(written, c.quote(".")), c.endsInName(written, p))
	return c.or(c.same(path, written), c.and(not(c.test("str.prefixof", c.quote("/"), written)), keepsName))
}

// endsInName says that a path's last element passes the same tests as the part's name. It is put as
// regular expressions, since z3 seldom answers when one string is said to be a piece of another.
func (c *call) endsInName(path string, p part) string {
	name := p.attribute("name").built
	if name == nil {
		return yes
	}
	const folders, withinName = `(re.opt (re.++ ` + anyText + ` (str.to_re "/")))`, `(re.* (re.diff re.allchar (str.to_re "/")))`
	var agree []string
	for _, m := range c.matches[name.term] {
		if !strings.Contains(strings.Join(m.literals, ""), "/") {
			element := "(str.to_re " + strings.Join(m.literals, ") "+withinName+" (str.to_re ") + ")"
			agree = append(agree, c.same(m.term, c.test("str.in_re", path, "(re.++ "+folders+" "+element+")")))
		}
	}
	return c.and(agree...)
}

// everyPart is policies, for the part in the context and for that of each argument that holds one path.
func (c *call) everyPart(program *policy.Program) policyStage {
	stage := c.policies(program)
	arguments, all := c.pathArguments()
	// To break `always`, one refused part is enough.
	if c.part.field == nil || c.part.built == nil || all && len(arguments) == 1 || c.fourPlaces || c.looseParts {
		return stage
	}
	defer func() { c.context.fields[contract.PartName] = c.part.field }()
	for _, argument := range arguments {
		other := c.anyPart()
		c.context.fields[contract.PartName] = other.field
		its, given := c.policies(program), c.isGiven(argument)
		c.assert(c.and(other.present, other.is[guard.Path], c.implies(given, c.isPathOf(other, argument))))
		stage.runs, stage.unasked = c.and(stage.runs, c.implies(given, its.runs)), c.and(stage.unasked, c.implies(given, its.unasked))
	}
	return stage
}

// anyPart makes a part that is one of the kinds which the tool can have, with the attributes of that kind.
func (c *call) anyPart() part {
	p := part{field: &field{present: c.declare(boolSort)}, is: map[guard.Kind]string{guard.Path: yes, guard.Command: no, guard.Opaque: no}}
	if c.tool.Shell != nil {
		path, command := c.declare(boolSort), c.declare(boolSort)
		p.is = map[guard.Kind]string{guard.Path: path, guard.Command: c.and(not(path), command), guard.Opaque: c.and(not(path), not(command))}
	}
	p.build = func() *value {
		record := c.freeValue(c.tool.Cedar.Context.Attributes[contract.PartName].Type, nil, yes)
		for _, a := range guard.Attributes {
			var kinds []string
			for _, kind := range a.Kinds {
				kinds = append(kinds, p.is[kind])
			}
			if f := record.fields[a.Name]; f == nil {
				return record // The question has too many variables, and says so.
			} else if a.Sometimes {
				f.present = c.and(c.or(kinds...), f.present)
			} else {
				f.present = c.or(kinds...)
			}
		}
		c.fixAttributes(record.fields)
		if !c.looseParts {
			c.atEnd = append(c.atEnd, func() { c.relateAttributes(p) })
		}
		return record
	}
	return p
}

// fixAttributes gives their values to the attributes that follow from others, or from the tool.
func (c *call) fixAttributes(fields map[string]*field) {
	fields["opaque"].build = func() *value { return boolean(yes) }
	fields["computed"].build = fields["opaque"].build
	fields["outside"].build = func() *value { return boolean(not(fields["relative"].has())) }
	fields["writes"].build = func() *value { return boolean(fields["effects"].get().set.has(text(c.quote("write")))) }
	fields["name"].build = func() *value {
		name := c.declare(stringSort)
		c.matches[name] = nil
		return text(name)
	}
	effects := guard.EffectNames
	if c.tool.Shell == nil {
		fields["used_by"].present, effects = no, guard.Read.Names()
		if c.tool.Permission != contract.Read {
			effects = (guard.Read | guard.Write).Names()
		}
	}
	fields["effects"].build = func() *value {
		conditions := map[string][]string{}
		for _, name := range effects {
			if conditions[name] = []string{yes}; c.tool.Shell != nil {
				conditions[name] = []string{c.declare(boolSort)}
			}
		}
		return &value{set: c.setWhen(conditions)}
	}
}

// relateAttributes says that a name is the last element of its path, and asks for a part that a real call could have.
func (c *call) relateAttributes(p part) {
	slash, name, path, relative := c.quote("/"), p.attribute("name").built, p.attribute("path").built, p.attribute("relative")
	if name != nil && path != nil {
		c.assert(c.or(c.same(path.term, slash), c.endsInName(path.term, p)))
	} else if name != nil {
		c.wantExact(not(c.test("str.contains", name.term, slash)))
	}
	for _, attribute := range []string{"path", "name", "relative", "program"} {
		if v := p.attribute(attribute).built; v != nil {
			c.assert(not(c.same(v.term, `""`)))
			c.wantClean(v.term)
		}
	}
	if relative.tested && path != nil {
		c.wantExact(c.same(relative.present, not(c.test("str.prefixof", slash, path.term))))
	}
	if inside := cmp.Or(path, name); relative.built != nil && inside != nil {
		c.wantExact(c.implies(relative.present, c.same(relative.built.term, inside.term)))
	}
}

// wantClean asks for an example whose path the engine will leave as it is. The term gets
// no name, since z3 would then work on it in every question, and not only in those for an example.
func (c *call) wantClean(path string) { c.wantExact("(str.in_re " + path + " " + cleanPath + ")") }

// cleanPath matches many of the paths that cleaning leaves as they are.
const cleanPath = `(re.+ (re.++ (re.opt (str.to_re "/")) (re.opt (str.to_re ".")) (re.diff re.allchar (re.range "." "/"))))`

// checkParts follows the checks that parts bring, apart from the policies. It says
// whether they let the call run, and whether they let it run unasked.
func (c *call) checkParts() (runs, unasked string) {
	runs, unasked = yes, yes
	if c.tool.HasParts() && c.ws.SharesDisk(c.tool) {
		c.noteFree("which paths lead to Dogwood's own files")
		runs = c.declare(boolSort)
	}
	if shell := c.tool.Shell; shell != nil && shell.Opaque != contract.AllowOpaque {
		if unasked = not(c.and(c.part.present, c.part.is[guard.Opaque])); shell.Opaque == contract.DenyOpaque {
			runs = c.and(runs, unasked)
		}
	}
	return runs, unasked
}

// usePart changes a call's arguments so that it is likely to have the model's part.
// An argument that the question read is left as the model has it.
func (m *model) usePart(c *call, args jsonvalue.Object) {
	if c.part.field == nil || !m.holds(c.part.present) {
		return
	}
	part := m.part(c.part)
	isFree := func(name string) bool { return c.context.fields[name] == nil || c.context.fields[name].built == nil }
	if shell := c.tool.Shell; shell != nil && isFree(shell.Argument) {
		args[shell.Argument] = policytest.CommandWith(part)
		return
	}
	for _, path := range c.tool.Paths {
		if shape := c.tool.Input.Shape.Property(path.Names[0]); len(path.Names) == 1 && shape != nil && isFree(path.Names[0]) {
			if args[path.Names[0]] = part.Path; shape.Type() == "array" {
				args[path.Names[0]] = []any{part.Path}
			}
			return
		}
	}
}

// part reads a part out of a model. What the question did not read of it is plain.
func (m *model) part(p part) (read guard.Part) {
	for kind, is := range p.is {
		if m.holds(is) {
			read.Kind = kind
		}
	}
	if read.Path, read.Effects = "a", guard.Read; p.built == nil {
		return read
	}
	built := func(name string) *value {
		if f := p.attribute(name); f.built != nil && m.holds(f.present) {
			return f.built
		}
		return nil
	}
	text := func(name string) string {
		if v := built(name); v != nil {
			return m.text(v.term)
		}
		return ""
	}
	members := func(name string) []string {
		if v := built(name); v != nil {
			return m.strings(v.set)
		}
		return nil
	}
	read.Path, read.UsedBy = cmp.Or(text("path"), text("relative"), text("name"), read.Path), text("used_by")
	if relative := p.attribute("relative"); relative.tested && !m.holds(relative.present) && !guard.Rooted(read.Path) {
		read.Path = "/" + read.Path
	}
	read.Program, read.Subcommand, read.Args, read.Flags = text("program"), text("subcommand"), members("args"), members("flags")
	read.Computed = p.attribute("computed").tested && m.holds(p.attribute("computed").present)
	if built("effects") != nil {
		read.Effects = 0
		for _, name := range members("effects") {
			read.Effects |= 1 << slices.Index(guard.EffectNames, name)
		}
	}
	return read
}
