package diff

// contractKeys says how each key of a contract is judged. A dotted path goes through
// lists, and * stands for a name that the user chooses. An edit to a key that is not
// here fails the gate, and so does the test that holds this table to the editors' schemas.
var contractKeys = newKeyTable(map[string]judge{
	"name": ignored, "version": ignored, "$schema": ignored,
	"description": always(wordingChanged),
	"fallback":    always(wordingChanged),
	"permission":  inCode,
	"mcp.title":   always(wordingChanged), "mcp.icons": always(wordingChanged),
	// A client may skip asking the user because of one of these hints.
	"mcp.annotations": always(unlisted), "mcp.execution": always(unlisted), "mcp._meta": always(unlisted),
	"input_schema": inCode, "inputSchema": inCode, "output_schema": inCode, "outputSchema": inCode,

	"allowed_roles": inCode,
	"owner":         inGraph, "owner.value": inGraph, "owner.except_roles": inCode,
	"tenant": inGraph, "tenant.value": inGraph, "tenant.except_roles": inCode,
	"rules.id": ignored, "rules.check": inGraph, "rules.fix": inGraph, "rules.observe": inGraph,
	"derive.*.type": inGraph, "derive.*.value": inGraph, "derive.*.when": inGraph, "derive.*.fix": always(wordingChanged),
	"totals.*.type": inGraph, "totals.*.add": inGraph, "totals.*.key": inGraph, "totals.*.scope": inGraph, "totals.*.window": inGraph,
	"remember.fact": inGraph, "remember.key": inGraph, "remember.value": inGraph, "remember.when": inGraph,
	"paths":        inGraph,
	"sql.argument": inGraph, "sql.dialect": inCode, "sql.tables": inCode, "sql.functions": inCode,
	"shell.argument": inGraph, "shell.opaque": judge{choose: opaqueCommands}.withDefault("confirm"),
	"groups":       inCode,
	"confirm":      inGraph,
	"approvals.by": inCode, "approvals.ttl": inCode,
	"idempotent": ordered(checkAdded, checkRemoved).withDefault("false"),
	"error_when": inGraph, "refused_when": inGraph,
	"output_check":    judge{choose: func(_, is string) *Rule { return direction(true, is == "full", nil, checkRemoved, checkAdded) }}.withDefault("full"),
	"deduplicates":    ordered(checkRemoved, checkAdded).withDefault("false"),
	"result_rules.id": ignored, "result_rules.check": inGraph, "result_rules.fix": inGraph,
	"labels": inGraph, "labels.name": inGraph, "labels.when": inGraph, "labels.scope": inGraph, "labels.window": inGraph,

	"sensitive_fields": inCode, "sensitive_fields.field": inCode, "sensitive_fields.keep": inCode,
	"output.redact": inCode, "output.redact.pattern": inCode,
	"output.injection":  inCode.withDefault("block"),
	"output.max_tokens": always(truncationChanged).withDefault("2000"),
	"output.max_rows":   always(truncationChanged),
	"output.hint":       always(wordingChanged),
	"record_results":    always(recordsWeakened),

	"upstream": inCode, "upstream.name": inCode, "upstream.tool": inCode, "upstream.method": inCode, "upstream.path": inCode,
	"upstream.headers": inCode, "upstream.defaults": inCode,
	"upstream.query": inCode, "upstream.query_styles": inCode, "upstream.body": inCode, "upstream.encoding": inCode,
	"mocks":       always(testingChanged),
	"timeout":     always(timeoutChanged).withDefault("10s"),
	"max_timeout": always(timeoutChanged),
	"rate_limit":  inCode, "rate_limit.rate": inCode, "rate_limit.burst": inCode, "rate_limit.wait": always(timeoutChanged),
	"rate_limit_key":  always(loadRaised),
	"retries":         ordered(loadRaised, loadReduced).withDefault("2"),
	"max_concurrency": ordered(loadRaised, loadReduced).withDefault("32"),
	"cache":           inCode,
	"breaker":         always(loadRaised),
	"lint.disable":    members(gateWeakened, gateStrengthened),
})

// settingKeys is contractKeys for dogwood.yaml.
var settingKeys = newKeyTable(map[string]judge{
	"version":        ignored,
	"check.steps":    members(gateStrengthened, gateWeakened).withDefault("lint test replay prove"),
	"lint.disable":   members(gateWeakened, gateStrengthened),
	"lint.providers": members(gateStrengthened, gateWeakened).withDefault("openai anthropic mcp"),

	"extends":          ignored, // What a pack brings is compared as the workspace's own files are.
	"disable":          members(checkRemoved, checkAdded),
	"default_contract": asDefaultContract,
	"mode":             entering("observe", checkRemoved, checkAdded).withDefault("enforce"),
	"vars":             inCode,
	"agents.id":        inCode, "agents.tools": inCode,
	"agents.budget.max_calls": inCode, "agents.budget.max_duration": inCode, "agents.budget.max_tokens": inCode,
	"agents.budget.max_repeats": inCode, "agents.budget.monthly_tokens": inCode,
	"rollouts.tool": inCode, "rollouts.stable": inCode, "rollouts.canary": inCode, "rollouts.percent": inCode, "rollouts.shadow": inCode,
	"approvals.by": inCode, "approvals.ttl": inCode,
	"approvals.webhook": always(exposureChanged),

	"upstreams.name": ignored,
	"upstreams.http": always(upstreamChanged),
	"upstreams.mcp":  always(upstreamChanged),
	"upstreams.grpc": always(upstreamChanged),

	"limits.user": inCode, "limits.user.rate": inCode, "limits.user.burst": inCode, "limits.user.wait": always(timeoutChanged),
	"limits.global": inCode, "limits.global.rate": inCode, "limits.global.burst": inCode, "limits.global.wait": always(timeoutChanged),
	"auth": asCheck,

	"server.listen":          always(exposureChanged).withDefault("127.0.0.1:8484"),
	"server.public_url":      always(exposureChanged),
	"server.allowed_origins": members(accessGranted, accessWithdrawn),
	"server.tls":             always(exposureChanged),
	"server.read_timeout":    always(timeoutChanged),
	"server.drain_timeout":   always(timeoutChanged),

	"audit.dir":                 always(recordsWeakened).withDefault(".dogwood/audit"),
	"audit.archive":             always(recordsWeakened),
	"audit.retention":           ordered(recordsSafer, recordsWeakened),
	"audit.record_results":      always(recordsWeakened),
	"audit.evidence":            always(recordsWeakened).withDefault("on"),
	"audit.evidence.keep":       always(recordsWeakened).withDefault("7d"),
	"audit.evidence.max_mb":     always(recordsWeakened).withDefault("1024"),
	"audit.evidence.recipients": always(recordsWeakened),
	"audit.record_prompts":      ordered(recordsWeakened, recordsSafer).withDefault("false"),

	"state.url":         always(stateChanged),
	"state.ca_file":     always(stateChanged),
	"state.prefix":      always(stateChanged),
	"state.file":        always(stateChanged).withDefault(".dogwood/state.db"),
	"state.fsync":       always(stateChanged),
	"state.session_ttl": always(stateChanged).withDefault("24h"),

	"telemetry.otlp":       always(exposureChanged),
	"telemetry.trace_idle": always(timeoutChanged),

	"models.name":     members(gateStrengthened, gateWeakened),
	"models.provider": always(exposureChanged), "models.base_url": always(exposureChanged), "models.api_key_env": always(exposureChanged),
	"models.model": always(testingChanged), "models.temperature": always(testingChanged), "models.max_tokens": always(testingChanged),
	"models.max_completion_tokens": always(testingChanged), "models.reasoning_effort": always(testingChanged),
	"models.retries": always(testingChanged), "models.price": always(testingChanged), "models.timeout": always(timeoutChanged),
})

// opaqueCommands judges shell.opaque, whose values run from allow through confirm to deny.
func opaqueCommands(was, is string) *Rule {
	if was == "allow" || is == "deny" {
		return checkAdded
	}
	return checkRemoved
}
