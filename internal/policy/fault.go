package policy

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

// fault is an error in a policy, found while checking it for one tool. If several tools give a fault at one place,
// only the first is reported.
type fault struct {
	policy             *Policy
	at                 *Expr
	rule, message, fix string

	// These are for an unknown attribute. Its message is built only if it is reported, because
	// that looks at every tool.
	tool   *Tool
	record *Type
}

func (c *checker) fail(e *Expr, rule, message, fix string) {
	c.faults = append(c.faults, fault{policy: c.policy, at: e, rule: rule, message: message, fix: fix})
}

func (c *checker) missing(e *Expr, record *Type) {
	c.faults = append(c.faults, fault{policy: c.policy, at: e, rule: ruleUnknownAttribute, tool: c.tool, record: record})
}

// probe collects the results of one `has` test over all tools. The test may be false for many of them. If it is
// true for none, the name is misspelt, which would silently turn the policy off.
type probe struct {
	held   atomic.Bool
	missed atomic.Pointer[Type] // a record that lacked the attribute
}

func (c *checker) probe(has *Expr, record *Type, found bool) {
	if found {
		c.probes[has].held.Store(true)
	} else {
		c.probes[has].missed.Store(record)
	}
}

// skip marks the `has` tests in a dead branch as satisfiable, if the branch is dead only because an argument is
// required. An example is `context has path || context has file`.
func (c *checker) skip(because, dead *Expr) {
	if because.Op == OpValue {
		return
	}
	dead.Walk(func(e *Expr) {
		if e.Op != OpHas {
			return
		}
		if root, path := e.Args[0].Path(); root == "context" && c.tool.contextType().at(append(path, e.Name)) != nil {
			c.probe(e, nil, true)
		}
	})
}

// at returns the type at a path of attributes, or nil.
func (t *Type) at(path []string) *Type {
	for _, name := range path {
		if t == nil {
			break
		}
		t = t.Attributes[name].Type
	}
	return t
}

// describe says what type an expression has, and for which tool if that matters.
func (c *checker) describe(e *Expr, typ *Type) string {
	text := c.policy.Show(e) + " is " + typ.describe()
	if root, _ := e.Path(); root == "context" {
		text += " in " + c.toolName(c.tool)
	}
	return text
}

func (c *checker) mismatch(e, got *Expr, want *Type, fix string) {
	if want.Kind == Record && got.Type.Kind == Record {
		c.fail(e, ruleType, c.describe(e, got.Type)+" with other attributes than it is compared with", recordFix)
		return
	}
	c.fail(e, ruleType, fmt.Sprintf("%s, where %s is needed", c.describe(e, got.Type), want.describe()), fix)
}

const recordFix = "compare the attributes one by one, or " + deriveFix

// differ reports that the operands a and b of e should have one type.
func (c *checker) differ(e, a, b *Expr, left, right *Type) {
	if a.Op == OpValue || b.Op == OpVariable {
		a, b, left, right = b, a, right, left
	}
	message, fix := c.describe(a, left)+", but "+c.describe(b, right), c.convertFix(b, left)
	switch {
	case a.Op == OpVariable && left.Kind == entity:
		fix = entityFix(a.Name)
	case left.Kind == Record && right.Kind == Record:
		message, fix = "the two records differ in their attributes, or have one with no Cedar type", recordFix
	case left.Kind == SetOf && common(left.Element, right) != nil:
		fix = fmt.Sprintf("write %s.contains(%s)", c.policy.Show(a), c.policy.Show(b))
	case right.Kind == SetOf && common(right.Element, left) != nil:
		fix = fmt.Sprintf("write %s.contains(%s)", c.policy.Show(b), c.policy.Show(a))
	}
	c.fail(e, ruleType, message, fix)
}

// convertFix says how to write an operand so that it has the wanted type.
func (c *checker) convertFix(e *Expr, want *Type) string {
	text, isString := e.Value.(types.String)
	switch {
	case want.Kind == Decimal && decimalMeant(e.Value) != "":
		return "write " + decimalMeant(e.Value)
	case want.Kind == String && e.Op == OpValue:
		if id, ok := e.Value.(types.EntityUID); ok {
			return "write " + clip(quote(string(id.ID)))
		}
		return "write " + quote(e.Value.String())
	case want.Kind == Long && isString && text != "" && strings.Trim(string(text), "0123456789") == "",
		want.Kind == Boolean && (text == "true" || text == "false"):
		return "write " + clip(string(text)) + " without quotes"
	case want.Kind == Long && e.Op == OpCall && e.Name == "decimal":
		return "write a whole number, without decimal(...)"
	}
	for name, made := range constructors {
		if made.result == want && e.Op == OpValue {
			return fmt.Sprintf("write it like %s(%q)", name, made.example)
		}
	}
	if want.Kind == Decimal && inVars(e) {
		return "write the value in vars with a decimal point, as in 500.0"
	}
	return fmt.Sprintf("use %s there, or %s", want.describe(), deriveFix)
}

// toolName names a tool, with its version if it has several.
func (c *compiler) toolName(tool *Tool) string {
	if len(c.tools[tool.Name]) > 1 {
		return fmt.Sprintf("%s@%d.%d.%d", tool.Name, tool.Major, tool.Minor, tool.Patch)
	}
	return tool.Name
}

// report turns a fault into a diagnostic.
func (c *compiler) report(f fault) source.Diagnostic {
	if f.record != nil {
		f.message, f.fix = c.unknownAttribute(f)
	}
	return f.at.Mark.fail(f.policy.Pos.File, f.rule, f.message, f.fix)
}

// unknownAttribute returns the message and fix for an attribute that f.tool lacks. If f.tool is nil, the fault is a
// `has` that no tool satisfies.
func (c *compiler) unknownAttribute(f fault) (message, fix string) {
	name, subject := f.at.Name, f.policy.Show(f.at.Args[0])
	root, path := f.at.Args[0].Path()
	message = subject + " has no attribute " + clip(nameText(name))
	known := f.record.Attributes
	if root == "context" {
		known = map[string]Attribute{}
		tools := c.toolsOf(f.policy)
		for _, tool := range tools {
			if record := tool.contextType().at(path); record != nil {
				for name, attribute := range record.Attributes {
					known[name] = attribute
				}
			}
		}
		what := "argument " + clip(nameText(name))
		if len(path) > 0 {
			what = PathText(subject, []string{name})
		}
		switch {
		case f.tool != nil:
			message = c.toolName(f.tool) + " has no " + what
		case !slices.ContainsFunc(tools, func(t *Tool) bool { return t.Name != tools[0].Name }):
			message = tools[0].Name + " has no " + what
		default:
			message = "no tool that the policy applies to has " + strings.Replace(what, "argument", "an argument", 1)
		}
	}
	if _, elsewhere := known[name]; elsewhere {
		if f.tool == nil {
			return "no tool that gets this far in the policy has " + PathText(subject, []string{name}), "remove this test, or correct those before it"
		}
		return message, fmt.Sprintf("test for it first, with %s has %s && ...; or test resource first, to leave this tool out", subject, nameText(name))
	}
	names := jsonvalue.Keys(known)
	switch meant := source.Nearest(name, names); {
	case len(path) == 0 && misplacedAttributes[root+"."+name] != "":
		return message, misplacedAttributes[root+"."+name]
	case meant != "" && f.at.Op == OpHas:
		return message, fmt.Sprintf("write %s has %s", subject, nameText(meant))
	case meant != "":
		return message, "write " + PathText(subject, []string{meant})
	case inVars(f.at.Args[0]):
		return message, "add it to vars in dogwood.yaml"
	case len(names) == 0:
		return message, "declare it in the contract, or remove the test"
	}
	return message, source.Suggest(name, names)
}

// misplacedAttributes has the fix for each attribute that users often look for in the wrong place.
var misplacedAttributes = map[string]string{
	"principal.id":     `write principal == Agent::"id" for the agent, or principal.user.id for the user`,
	"principal.name":   `write principal == Agent::"id"`,
	"principal.role":   `write principal.user.roles.contains("role")`,
	"principal.roles":  "write principal.user.roles",
	"principal.tenant": "write principal.user.tenant",
	"principal.tags":   `write principal.hasTag("name") && principal.getTag("name") == ...`,
	"resource.groups":  `write resource in ToolGroup::"group"`,
	"context.args":     "leave out .args: the arguments are directly in context",
	"context.now":      "write principal.now",
	"context.vars":     "write principal.vars",
}
