package policy

import (
	"fmt"
	"slices"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
	"github.com/dogwood-cli/dogwood/internal/source"
)

var permissions = []string{"read", "write", "exec"}

// checkNames reports what is wrong with a policy whatever the tool: unknown
// entities and bad literals. It also looks in branches that no tool reaches,
// since a misspelt name is just what makes a branch unreachable.
func (c *compiler) checkNames(p *Policy) source.Diagnostics {
	n := nameChecker{compiler: c, policy: p}
	p.Body.Walk(func(e *Expr) {
		switch e.Op {
		case OpValue:
			if id, ok := e.Value.(types.EntityUID); ok {
				n.entity(e, id)
			}
		case OpIs:
			n.entityType(e, e.Name, "")
		case OpCall:
			n.constructor(e)
		case OpEqual, OpNotEqual, OpContains:
			n.resourceStrings(comparison(e))
		}
	})
	return n.problems
}

type nameChecker struct {
	*compiler
	policy   *Policy
	problems source.Diagnostics
}

func (n *nameChecker) fail(e *Expr, rule, message, fix string) {
	n.problems = append(n.problems, e.Mark.fail(n.policy.Pos.File, rule, message, fix))
}

func (n *nameChecker) entity(e *Expr, uid types.EntityUID) {
	id, prefix := string(uid.ID), string(uid.Type)+"::"
	switch uid.Type {
	case ToolEntity:
		n.tool(e, id, prefix)
	case GroupEntity:
		if n.env.knowsAll(n.policy) && n.groups[id] == nil {
			n.fail(e, ruleUnknownGroup, "no tool is in the group "+clip(quote(id)),
				respell(id, prefix, jsonvalue.Keys(n.groups), fmt.Sprintf("add groups: [%s] to a contract", clip(id))))
		}
	case AgentEntity:
		if _, known := n.agents[id]; !known && n.env.Agents != nil && !n.env.inPack(n.policy) {
			n.fail(e, ruleUnknownAgent, "there is no agent "+clip(quote(id)),
				respell(id, prefix, n.env.Agents, "add it to agents in dogwood.yaml"))
		}
	case actionEntity:
		if uid != InvokeTool {
			n.fail(e, ruleUnknownAction, "there is no action "+clip(quote(id)),
				`write Action::"invokeTool", the only action; name the tool with resource == Tool::"name"`)
		}
	default:
		n.entityType(e, string(uid.Type), "::"+clip(quote(id)))
	}
}

func (n *nameChecker) tool(e *Expr, name, prefix string) {
	if n.env.knowsAll(n.policy) && n.tools[name] == nil {
		n.fail(e, ruleUnknownTool, "there is no tool "+clip(quote(name)),
			respell(name, prefix, jsonvalue.Keys(n.tools), "add a contract for it"))
	}
}

func (n *nameChecker) entityType(e *Expr, name, suffix string) {
	if entityTypes[name] != nil {
		return
	}
	fix := "use Agent, Action, Tool or ToolGroup"
	switch meant := source.Nearest(name, jsonvalue.Keys(entityTypes)); {
	case name == "User":
		fix = `the principal is an Agent: test the user with principal.user.id == "id"`
	case name == "Role":
		fix = `the principal is an Agent: test a role with principal.user.roles.contains("role")`
	case name == "Group":
		fix = "write " + GroupEntity + suffix
	case meant != "":
		fix = "write " + meant + suffix
	}
	n.fail(e, ruleUnknownType, "there is no entity type "+clip(name), fix)
}

// resourceStrings checks the strings that a tool's name or permission is compared with.
func (n *nameChecker) resourceStrings(subject *Expr, others []*Expr) {
	for _, other := range others {
		switch text, ok := other.Value.(types.String); {
		case ok && subject.isResourceAttribute("name"):
			n.tool(other, string(text), "")
		case ok && subject.isResourceAttribute("permission") && !slices.Contains(permissions, string(text)):
			n.fail(other, ruleType, "a permission is never "+clip(quote(string(text))),
				respell(string(text), "", permissions, `write "read", "write" or "exec"`))
		}
	}
}

func (n *nameChecker) constructor(e *Expr) {
	made, ok := constructors[e.Name]
	if !ok {
		return
	}
	if len(e.Args) != 1 || e.Args[0].Op != OpValue {
		n.fail(e, ruleType, e.Name+" takes one literal string",
			fmt.Sprintf("write %s(%q); test a computed value in the contract's rules or derive", e.Name, made.example))
		return
	}
	if _, ok := evaluate(e, constantEnv); !ok {
		fix := fmt.Sprintf("write it like %s(%q): %s", e.Name, made.example, made.form)
		if meant := decimalMeant(e.Args[0].Value); e.Name == "decimal" && meant != "" {
			fix = "write " + meant
		}
		n.fail(e.Args[0], ruleType, fmt.Sprintf("%s is not a valid %s", n.policy.Show(e.Args[0]), e.Name), fix)
	}
}

// respell returns the fix for an unknown id. It offers the nearest known id, or returns otherwise if none is near.
func respell(id, prefix string, known []string, otherwise string) string {
	if meant := source.Nearest(id, known); meant != "" {
		return "write " + prefix + quote(meant)
	}
	return otherwise
}
