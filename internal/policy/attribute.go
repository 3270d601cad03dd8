package policy

import (
	"fmt"

	"github.com/cedar-policy/cedar-go/types"
)

const deriveFix = "compute the value under derive in the tool's contract, and use that in the policy"

// attributesOf returns the record whose attribute e names, or nil if it has none.
func (c *checker) attributesOf(e, subject *Expr) *Type {
	// The variable itself must be the operand, because reachOf cannot see through an `if` that yields it.
	switch {
	case e.Args[0].IsVariable("principal"):
		return c.principal
	case e.Args[0].IsVariable("resource"):
		return resourceType
	case subject.Type.Kind == Record:
		return subject.Type
	case subject.Type.Kind == entity:
		c.fail(e, ruleUnknownAttribute, c.policy.Show(e.Args[0])+" has no attributes that a policy can read",
			"use those of principal, resource or context")
	case subject.Type.Kind != unknown:
		c.fail(e, ruleType, c.describe(e.Args[0], subject.Type)+", so it has no attribute "+clip(nameText(e.Name)), deriveFix)
	}
	return nil
}

// usable reports whether a policy may mention an attribute.
func (c *checker) usable(e *Expr, attribute Attribute) bool {
	if !attribute.Type.untyped() {
		return true
	}
	name := PathText(c.policy.Show(e.Args[0]), []string{e.Name})
	if root, _ := e.Args[0].Path(); root == "principal" {
		c.fail(e, ruleUntypedAttribute, name+" has no Cedar type",
			"give it a value, with at most four decimal places and one type in a list; or "+deriveFix)
	} else {
		c.fail(e, ruleUntypedAttribute, fmt.Sprintf("%s has no Cedar type in %s", name, c.toolName(c.tool)), deriveFix)
	}
	return false
}

func (c *checker) access(e, subject *Expr, held guards) *Expr {
	record := c.attributesOf(e, subject)
	if record == nil {
		return invalid(e)
	}
	attribute, found := record.Attributes[e.Name]
	switch {
	case !found:
		c.missing(e, record)
		return invalid(e)
	case !c.usable(e, attribute):
		return invalid(e)
	case attribute.Optional && !held.cover(e):
		c.fail(e, ruleOptionalAttribute, fmt.Sprintf("%s may be absent in %s", c.policy.Show(e), c.toolName(c.tool)),
			fmt.Sprintf("test for it first: %s has %s && %s ...", c.policy.Show(e.Args[0]), nameText(e.Name), c.policy.Show(e)))
	case subject.IsVariable("resource"):
		return constant(e, c.tool.attribute(e.Name), attribute.Type)
	}
	out := rebuild(e, attribute.Type, subject)
	if subject.Op == OpValue {
		return c.fold(out)
	}
	out.fallible = out.fallible || record.loose
	return out
}

func (c *checker) has(e, subject *Expr, held guards) *Expr {
	record := c.attributesOf(e, subject)
	if record == nil {
		return invalid(e)
	}
	attribute, found := record.Attributes[e.Name]
	if root, _ := e.Args[0].Path(); !found && (root == "principal" || root == "resource") {
		c.missing(e, record)
		return invalid(e)
	}
	c.probe(e, record, found)
	out := rebuild(e, booleanType, subject)
	switch {
	case !found && !subject.fallible:
		return constant(e, types.False, booleanType)
	case !found:
		out.Truth = Never
	case !c.usable(e, attribute):
		return invalid(e)
	case subject.Op == OpValue || subject.Type.Kind == entity:
		return constant(e, types.True, booleanType)
	case !attribute.Optional && !record.loose || held.cover(e):
		// It stays in the tree, so that a call which lacks the value is refused.
		out.Truth = Always
	}
	return out
}

func inVars(e *Expr) bool {
	root, path := e.Path()
	return root == "principal" && len(path) > 0 && path[0] == "vars"
}

func (c *checker) tag(e *Expr, args []*Expr, held guards) *Expr {
	switch {
	case args[0].Type.Kind == unknown:
		return invalid(e)
	case !args[0].IsVariable("principal"):
		c.fail(e, ruleType, c.policy.Show(e.Args[0])+" has no tags", fmt.Sprintf("write principal.%s(%s)", e.Op, c.policy.Show(e.Args[1])))
		return invalid(e)
	case !args[1].is(String):
		c.mismatch(e.Args[1], args[1], stringType, "name the tag with a string")
	case e.Op == OpGetTag && !held.cover(e):
		key := c.policy.Show(e.Args[1])
		c.fail(e, ruleOptionalAttribute, "the tag "+key+" may be absent",
			fmt.Sprintf("test for it first: principal.hasTag(%s) && principal.getTag(%s) ...", key, key))
	}
	if e.Op == OpGetTag {
		return rebuild(e, stringType, args...)
	}
	return rebuild(e, booleanType, args...)
}

// attribute returns one of resourceType's attributes.
func (t *Tool) attribute(name string) types.Value {
	switch name {
	case "name":
		return types.String(t.Name)
	case "upstream":
		return types.String(t.Upstream)
	case "permission":
		return types.String(t.Permission)
	}
	return types.NewRecord(types.RecordMap{"major": types.Long(t.Major), "minor": types.Long(t.Minor), "patch": types.Long(t.Patch)})
}

// Entity returns the tool as a Cedar entity. It has no attributes, because specialising has
// replaced those with constants.
func (t *Tool) Entity() types.Entity {
	groups := make([]types.EntityUID, len(t.Groups))
	for i, group := range t.Groups {
		groups[i] = types.NewEntityUID(GroupEntity, types.String(group))
	}
	return types.Entity{UID: types.NewEntityUID(ToolEntity, types.String(t.Name)), Parents: types.NewEntityUIDSet(groups...)}
}
