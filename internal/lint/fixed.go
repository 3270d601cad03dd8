package lint

import "slices"

// FixedRule is a problem that stops a load or withholds a tool, or a wrong lint.disable.
// It is always an error, and cannot be turned off.
type FixedRule struct{ ID, Summary string }

// FixedRules are all such problems, in the order of the manual.
var FixedRules = []FixedRule{
	{"file-unreadable", "a file or folder cannot be read"},
	{"file-encoding", "a file is neither UTF-8 nor UTF-16 with a byte-order mark"},
	{"file-limit", "a file is too large or too deeply nested"},
	{"file-name", "a file would be skipped because of its name, such as dogwood.yml"},
	{"file-misplaced", "a forbid, a match document or a contract is in a file that Dogwood does not read"},
	{"format-version", "the settings or the lock were written for a newer Dogwood"},
	{"merge-conflict", "dogwood.lock still holds the markers of a merge conflict"},
	{"syntax", "a file is not valid YAML or JSON, or has a typing mistake that changes its meaning"},
	{"unknown-key", "a key is not part of the format, and does not start with x-"},
	{"missing-key", "a required key is absent"},
	{"duplicate-key", "a key, rule id, agent or other named item appears twice"},
	{"invalid-value", "a value has the wrong form for its key"},
	{"schema", "a schema is not valid JSON Schema, or has a $ref that leads nowhere"},
	{"expression", "a CEL expression does not compile, or has the wrong type"},
	{"match", "a match document matches nothing, names an unknown tool, sets a key that it may not, or disagrees with another"},
	{"pack", "a pack is missing, is empty, extends itself or sets a key that it may not, or disable names something that no pack has"},
	{"duplicate-tool", "two contracts have the same name and version"},
	{"reserved-name", "an argument has the name of a value that policies trust, such as a derived value or totals"},
	{"unknown-argument", "a contract's key, such as paths, names an argument that the tool does not have"},
	{"conflicting-fact", "one tool remembers a fact with a key, and another without"},
	{"conflicting-total", "two tools give one total different types, scopes, windows or keys"},
	{"unknown-tool", "an agent or a rollout names a tool that has no contract"},
	{"unknown-pin", "an agent or a rollout pins a version that does not exist"},
	{"published-edit", "the description, schemas or permission of a published version have changed"},
	{"unknown-rule", "lint.disable names a rule that does not exist or cannot be turned off"},
	{"policy-syntax", "a policy is not valid Cedar, or is a template"},
	{"policy-limit", "a policy is nested too deeply or has too many operators"},
	{"policy-duplicate-id", "two policies have the same @id"},
	{"policy-annotation", "an annotation is misspelt, or @confirm is on a permit"},
	{"policy-unknown-tool", "a policy names a tool that has no contract"},
	{"policy-unknown-agent", "a policy names an agent that the settings do not list under agents"},
	{"policy-unknown-group", "a policy names a ToolGroup that no contract is in"},
	{"policy-unknown-action", "a policy names an action other than invokeTool"},
	{"policy-unknown-type", "a policy names an entity type other than Agent, Action, Tool and ToolGroup"},
	{"policy-unknown-attribute", "a policy reads an argument or attribute that the tool does not have"},
	{"policy-untyped-attribute", "a policy mentions an argument that has no Cedar type"},
	{"policy-optional-attribute", "a policy reads an optional argument without first testing for it with has"},
	{"policy-type", "an operator does not fit the types of its operands"},
}

func isFixed(id string) bool {
	return slices.ContainsFunc(FixedRules, func(rule FixedRule) bool { return rule.ID == id })
}
