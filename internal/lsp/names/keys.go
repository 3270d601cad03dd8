package names

// use says what stands under a key of a YAML file.
type use struct {
	values  name   // each scalar is a name under this one
	keys    name   // each key is
	nested  bool   // and so are the keys of the maps under it
	schema  name   // it is a JSON Schema, whose properties are
	defines bool   // the names are defined here
	code    string // each scalar is text in this language
	extra   string // which has this variable too
}

var (
	aTool       = use{values: name{tool}}
	aRole       = use{values: name{role}}
	anArgument  = use{values: args}
	expression  = use{code: cel}
	overResult  = use{code: cel, extra: "result"}
	anyData     = use{}
	aCheckID    = use{values: name{check}, defines: true}
	aLabelGiven = use{values: name{label}, defines: true}
)

// contractKeys are by their whole path, in which a list adds nothing and * is a name.
var contractKeys = map[string]use{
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

var settingsKeys = map[string]use{
	"vars": {keys: vars, nested: true, defines: true}, "disable": {values: name{check}},
	"agents.id": {values: name{agent}, defines: true}, "agents.tools": aTool, "rollouts.tool": aTool,
}

// testKeys are those of tests, proofs and questions. They nest in many ways, so they go by the end of their path.
var testKeys = map[string]use{
	"tool": aTool, "calls": aTool, "called": aTool, "expect.never": aTool, "never_ok": aTool, "first": aTool, "order.then": aTool, "never_after.then": aTool,
	"agent": {values: name{agent}}, "roles": aRole, "policy": {values: name{check}}, "given.labels": {values: name{label}},
	"args": {keys: args, nested: true}, "vars": {keys: vars, nested: true}, "given.facts": {keys: facts}, "given.totals": {keys: totals},
	"proofs.never": {code: cedar}, "proofs.always": {code: cedar}, "total.of": expression, "order.same": expression,
	"result": anyData, "output": anyData, "tags": anyData, "context_tags": anyData, "given.facts.*": anyData,
}
