package names

// keyKind says what kind of names or code a YAML key holds.
type keyKind struct {
	values  name   // each scalar value is a name under this parent
	keys    name   // each key of the map is a name under this parent
	nested  bool   // with keys: the keys of nested maps are names too
	schema  name   // the value is a JSON Schema, whose properties are names under this parent
	defines bool   // the names are defined here
	code    string // each scalar is code in this language, cel or cedar
	extra   string // a variable that the code has in addition to the usual ones
}

var (
	aTool       = keyKind{values: name{tool}}
	aRole       = keyKind{values: name{role}}
	anArgument  = keyKind{values: args}
	expression  = keyKind{code: cel}
	overResult  = keyKind{code: cel, extra: "result"}
	anyData     = keyKind{}
	aCheckID    = keyKind{values: name{check}, defines: true}
	aLabelGiven = keyKind{values: name{label}, defines: true}
)

// contractKeys describes a contract's keys by their full dotted path. List indexes are left out of a path, and *
// stands for a key that the user names.
var contractKeys = map[string]keyKind{
	"name": {values: name{tool}, defines: true}, "groups": {values: name{group}, defines: true},
	"input_schema": {schema: args}, "inputSchema": {schema: args}, "output_schema": {schema: result}, "outputSchema": {schema: result},
	"match.tools": aTool, "match.has_args": anArgument, "paths": anArgument, "sql.argument": anArgument, "shell.argument": anArgument,
	"allowed_roles": aRole, "owner.except_roles": aRole, "tenant.except_roles": aRole,
	"owner": expression, "owner.value": expression, "tenant": expression, "tenant.value": expression,
	"rules.id": aCheckID, "rules.check": expression, "result_rules.id": aCheckID, "result_rules.check": overResult,
	"derive": {keys: context, defines: true}, "derive.*.value": expression, "derive.*.when": expression,
	"totals": {keys: totals, defines: true}, "totals.*.add": expression, "totals.*.key": expression,
	"remember.fact": {values: facts, defines: true}, "remember.key": overResult, "remember.value": overResult, "remember.when": overResult,
	"labels": aLabelGiven, "labels.name": aLabelGiven, "labels.when": expression,
	"confirm": expression, "error_when": overResult, "refused_when": {code: cel, extra: "error"}, "mocks.when": expression, "mocks.result": anyData,
}

var settingsKeys = map[string]keyKind{
	"vars": {keys: vars, nested: true, defines: true}, "disable": {values: name{check}},
	"agents.id": {values: name{agent}, defines: true}, "agents.tools": aTool, "rollouts.tool": aTool,
}

// testKeys describes the keys of tests, proofs and questions. These nest in many ways, so an entry matches any path
// that ends with it.
var testKeys = map[string]keyKind{
	"tool": aTool, "calls": aTool, "called": aTool, "expect.never": aTool, "never_ok": aTool, "first": aTool, "order.then": aTool, "never_after.then": aTool,
	"agent": {values: name{agent}}, "roles": aRole, "policy": {values: name{check}}, "given.labels": {values: name{label}},
	"args": {keys: args, nested: true}, "vars": {keys: vars, nested: true}, "given.facts": {keys: facts}, "given.totals": {keys: totals},
	"proofs.never": {code: cedar}, "proofs.always": {code: cedar}, "total.of": expression, "order.same": expression,
	"result": anyData, "output": anyData, "tags": anyData, "context_tags": anyData, "given.facts.*": anyData,
}
