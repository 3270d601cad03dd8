package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// files is a workspace with one tool, pay. Each part is added to what is always there.
type files struct{ keys, permission, input, policies, settings, more string }

func (f files) archive() string {
	return fmt.Sprintf(`-- contracts/pay.yaml --
name: pay
version: 1
description: Pays.
permission: %s
input_schema: %s
%s
-- policies/main.cedar --
%s
-- dogwood.yaml --
%s
%s`, cmp.Or(f.permission, "write"),
		cmp.Or(f.input, "{type: object, properties: {n: {type: integer}, s: {type: string}}, required: [n]}"),
		f.keys, cmp.Or(f.policies, permitAll), f.settings, f.more)
}

const (
	permitAll = `@id("all") permit (principal, action, resource);` + "\n"
	capAt5    = `forbid (principal, action, resource == Tool::"pay") when { context.n > 5 };` + "\n"
	payV2     = "-- contracts/v2.yaml --\n{name: pay, version: 2, description: Pays., permission: write, input_schema: {type: object, properties: {n: {type: integer}}, required: [n]}}\n"
	otherTool = "-- contracts/other.yaml --\n{name: other, version: 1, description: d, permission: read, input_schema: {type: object}}\n"
)

func keys(text string) files       { return files{keys: text} }
func policies(text string) files   { return files{policies: permitAll + text} }
func configured(text string) files { return files{settings: text} }

func between(t *testing.T, was, is files) *Result {
	t.Helper()
	return compare(workspacetest.Load(t, was.archive()), workspacetest.Load(t, is.archive())).result()
}

// severities names those that are there, worst first; safe only if it is alone.
func severities(r *Result) string {
	var names []string
	for _, change := range r.Changes {
		if change.Severity != Safe || len(names) == 0 {
			names = append(names, string(change.Severity))
		}
	}
	return strings.Join(slices.Compact(names), " ")
}

func TestEachChangeHasItsSeverityInBothDirections(t *testing.T) {
	const both = "breaking widening"
	byGroup := permitAll + `forbid (principal, action, resource in ToolGroup::"risky");`
	byUpstream := permitAll + `forbid (principal, action, resource) when { resource.upstream == "a" };`
	grouped := strings.Replace(otherTool, "read,", "read, groups: [risky],", 1)
	withDefault := func(value string) string {
		return "{type: object, properties: {n: {type: integer, default: " + value + "}}}"
	}
	withRef := func(most string) files {
		return files{input: "{type: object, properties: {n: {$ref: ../n.json}}}", more: "-- n.json --\n{\"type\": \"integer\", \"maximum\": " + most + "}"}
	}
	const (
		optional, required = "{properties: {a: {type: integer}}}", "{properties: {a: {type: integer}}, required: [a]}"
		needsA             = permitAll + "forbid (principal, action, resource) unless { context has a };"
		needsInnerA        = permitAll + "forbid (principal, action, resource) when { context has o } unless { context has o.a };"
	)
	inner := func(schema string) string {
		return "{properties: {o: " + strings.Replace(schema, "{", "{type: object, ", 1) + "}}"
	}
	filled := strings.Replace(optional, "integer", "integer, default: 1", 1)
	checked := func(input, check string) files { return files{input: input, keys: "rules: [{check: '" + check + "'}]"} }
	const fact = "remember: [{fact: f, value: result}]\n"
	conditional := func(schema string) string {
		return strings.Replace(schema, "{", "{if: {properties: {n: {const: 1}}}, then: false, ", 1)
	}
	remembers := func(value string) files {
		return keys("rules: [{check: facts.f < 9}]\nremember: [{fact: f, value: " + value + "}]")
	}
	copies := func(value string) files {
		return keys("rules: [{check: facts.g < 9}]\nremember: [{fact: f, value: " + value + "}, {fact: g, value: facts.f}]")
	}
	server := func(keys string) files { return configured("upstreams: [{name: files, mcp: {" + keys + "}}]") }
	tested := func(test string) files {
		return files{more: "-- tests/a.yaml --\ntests: [" + strings.ReplaceAll(test, "STEP", "{tool: pay, expect: deny}") + "]"}
	}
	const (
		forbidsEnv    = permitAll + `forbid (principal, action, resource) when { context has part.name && context.part.name == ".env" };`
		forbidsWrites = permitAll + `forbid (principal, action, resource) when { context has part.writes && context.part.writes };`
		needsPart     = permitAll + `forbid (principal, action, resource) unless { context has part };`
		permitsPaths  = `permit (principal, action, resource) when { context has part.path };`
	)
	onParts := func(keys, policies string) files {
		return files{keys: keys, policies: policies, input: "{type: object, properties: {a: {type: string}, b: {type: string}}}"}
	}
	reading := func(f files) files {
		f.permission = "read"
		return f
	}
	for name, c := range map[string]struct {
		was, is       files
		forward, back string
	}{
		"nothing":                        {files{}, files{}, "", ""},
		"shell guard":                    {files{}, keys("shell: {argument: s}"), "breaking", "widening"},
		"opaque commands allowed":        {keys("shell: {argument: s}"), keys("shell: {argument: s, opaque: allow}"), "widening", "breaking"},
		"opaque commands refused":        {keys("shell: {argument: s}"), keys("shell: {argument: s, opaque: deny}"), "breaking", "widening"},
		"opaque default spelt out":       {keys("shell: {argument: s}"), keys("shell: {argument: s, opaque: confirm}"), "", ""},
		"guard on another argument":      {onParts("shell: {argument: a}", forbidsEnv), onParts("shell: {argument: b}", forbidsEnv), both, both},
		"one more path":                  {onParts("paths: [a]", forbidsEnv), onParts("paths: [a, b]", forbidsEnv), "breaking", "widening"},
		"a path that lifts a forbid":     {onParts("paths: [a]", needsPart), onParts("paths: [a, b]", needsPart), both, both},
		"a path that a rule counts":      {onParts("paths: [a]\nrules: [{check: size(parts) > 1}]", ""), onParts("paths: [a, b]\nrules: [{check: size(parts) > 1}]", ""), both, both},
		"a path that a permit needs":     {onParts("paths: [a]", permitsPaths), onParts("paths: [a, b]", permitsPaths), both, both},
		"writes follows permission":      {onParts("paths: [a]\nconfirm: false", forbidsWrites), reading(onParts("paths: [a]\nconfirm: false", forbidsWrites)), "widening", "breaking"},
		"a default contract":             {files{}, configured("default_contract: pay"), "widening", "breaking"},
		"no default contract, spelt out": {files{}, configured("default_contract: none"), "", ""},
		"a contract beside the default":  {configured("default_contract: pay"), files{settings: "default_contract: pay", more: otherTool}, both, both},
		"defaults spelt out":             {files{}, keys("confirm: true\nidempotent: false\noutput: {injection: block}\nx-note: a"), "", ""},
		"roles added":                    {files{}, keys("allowed_roles: [a]"), "breaking", "widening"},
		"one more role":                  {keys("allowed_roles: [a]"), keys("allowed_roles: [b, a]"), "widening", "breaking"},
		"roles reordered":                {keys("allowed_roles: [a, b]"), keys("allowed_roles: [b, a]"), "", ""},
		"owner":                          {files{}, keys("owner: args.s"), "breaking", "widening"},
		"tenant exemption":               {keys("tenant: args.s"), keys("tenant: {value: args.s, except_roles: [a]}"), "widening", "breaking"},
		"rule":                           {files{}, keys("rules: [{check: args.n < 5}]"), "breaking", "widening"},
		"rule from a match":              {files{}, files{more: "-- contracts/m.yaml --\n{match: {permission: write}, rules: [{check: args.n < 5}]}"}, "breaking", "widening"},
		"rule edited":                    {keys("rules: [{check: args.n < 5}]"), keys("rules: [{check: args.n < 6}]"), both, both},
		"rule laid out":                  {keys("rules: [{check: args.n < 5}, {check: args.n > 0}]"), keys("rules: [{check: args.n>0}, {id: a, check: \"args.n<5 // few\"}]"), "", ""},
		"space in a string":              {keys(`rules: [{check: 'args.s != "a// b"'}]`), keys(`rules: [{check: 'args.s != "a//  b"'}]`), both, both},
		"rule's fix":                     {keys("rules: [{check: args.n < 5}]"), keys("rules: [{check: args.n < 5, fix: Less.}]"), "behaviour", "behaviour"},
		"derive":                         {keys("derive: {d: {type: integer, value: args.n}}"), keys("derive: {d: {type: integer, value: args.n * 2}}"), both, both},
		"total's window":                 {keys("totals: {t: {add: 1, window: 1h}}"), keys("totals: {t: {add: 1, window: 1m}}"), both, both},
		"fact that is read":              {keys("rules: [{check: has(facts.f)}]\nremember: [{fact: f, value: args.n}]"), keys("rules: [{check: has(facts.f)}]\nremember: [{fact: f, value: args.s}]"), both, both},
		"fact that is not":               {files{}, keys("remember: [{fact: f, value: args.n}]"), "safe", "safe"},
		"paths":                          {files{}, keys("paths: [s]"), "breaking", "widening"},
		"sql":                            {files{}, keys("sql: {argument: s}"), "breaking", "widening"},
		"sql with no table":              {keys("sql: {argument: s}"), keys("sql: {argument: s, tables: []}"), "breaking", "widening"},
		"sql table":                      {keys("sql: {argument: s, tables: [a]}"), keys("sql: {argument: s, tables: [a, b], functions: [f]}"), "widening", "breaking"},
		"confirm off":                    {files{}, keys("confirm: false"), "widening", "breaking"},
		"confirm sometimes":              {files{}, keys("confirm: args.n > 5"), "widening", "breaking"},
		"confirm from never":             {keys("confirm: false"), keys("confirm: args.n > 5"), "breaking", "widening"},
		"confirm's condition":            {keys("confirm: args.n > 5"), keys("confirm: args.n > 6"), both, both},
		"approver":                       {files{}, keys("approvals: {by: approver}"), "breaking", "widening"},
		"approver for all":               {files{}, configured("approvals: {by: approver}"), "breaking", "widening"},
		"approval's life":                {files{}, configured("approvals: {ttl: 24h}"), "widening", "safe"},
		"session's life":                 {files{}, configured("state: {session_ttl: 1m}"), "widening", "widening"},
		"idempotent":                     {files{}, keys("idempotent: true"), "breaking", "widening"},
		"permission":                     {files{}, files{permission: "read"}, "widening", "breaking"},
		"error_when":                     {files{}, keys("error_when: result == 1"), "breaking", "widening"},
		"mask":                           {files{}, keys("sensitive_fields: [phone]"), "behaviour", "widening"},
		"mask keeps more":                {keys("sensitive_fields: [phone]"), keys("sensitive_fields: [{field: phone, keep: [3, 4]}]"), "widening", "behaviour"},
		"mask at one path":               {keys("sensitive_fields: [phone]"), keys("sensitive_fields: [customer.phone]"), "widening", "behaviour"},
		"redact":                         {files{}, keys("output: {redact: [card]}"), "widening", "behaviour"},
		"injection":                      {files{}, keys("output: {injection: warn}"), "widening", "breaking"},
		"truncation":                     {files{}, keys("output: {max_rows: 5}"), "behaviour", "behaviour"},
		"upstream's encoding":            {keys("upstream: a"), keys("upstream: {name: a, encoding: form}"), "breaking", "breaking"},
		"style in the query":             {keys("upstream: a"), keys("upstream: {name: a, query_styles: {n: commas}}"), "breaking", "breaking"},
		"default encoding":               {keys("upstream: a"), keys("upstream: {name: a, encoding: json}"), "", ""},
		"upstream's tool":                {keys("upstream: a"), keys("upstream: {name: a, tool: wipe}"), "breaking", "breaking"},
		"timeout":                        {files{}, keys("timeout: 3s"), "safe", "safe"},
		"output schema":                  {files{}, keys("output_schema: {type: object}"), "breaking", both},
		"output promise":                 {keys("output_schema: {properties: {a: {}}}"), keys("output_schema: {properties: {a: {}}, required: [a]}"), "breaking", both},
		"optional argument":              {files{input: "{properties: {a: {}}}"}, files{input: "{properties: {a: {}, b: {default: 1}}}"}, "widening", "breaking"},
		"argument's text":                {files{input: "{properties: {a: {}}}"}, files{input: "{properties: {a: {description: A.}}}"}, "behaviour", "behaviour"},
		"referenced file":                {withRef("5"), withRef("6"), "widening", "breaking"},
		"default":                        {files{input: withDefault("1")}, files{input: withDefault("9")}, "behaviour", "behaviour"},
		"default that's read":            {files{input: withDefault("1"), policies: permitAll + capAt5}, files{input: withDefault("9"), policies: permitAll + capAt5}, both, both},

		"default settles a forbid":  {files{input: optional, policies: needsA}, files{input: filled, policies: needsA}, both, both},
		"inner default settles one": {files{input: inner(optional), policies: needsInnerA}, files{input: inner(filled), policies: needsInnerA}, both, both},
		"default of a required one": {files{input: required}, files{input: strings.Replace(required, "integer", "integer, default: 1", 1)}, "widening", "breaking"},
		"default under a condition": {files{input: conditional(withDefault("1"))}, files{input: conditional(withDefault("9"))}, both, both},
		"no longer required":        {files{input: required}, files{input: optional}, "widening", "breaking"},
		"inner argument declared":   {files{input: inner("{properties: {}}")}, files{input: inner(optional)}, both, both},
		"argument of a branch":      {files{input: "{anyOf: [{}, {properties: {}}]}"}, files{input: "{anyOf: [{}, {properties: {a: {}}}]}"}, both, "breaking"},

		"space in a fact":      {remembers("args.n+1"), remembers("( args.n + 1 )"), "", ""},
		"loop variable":        {checked(optional, "[1].all(x, x > 0)"), checked(optional, "[1].all(y, y > 0)"), "", ""},
		"fact behind a fact":   {copies("args.n"), copies("args.n + 1"), both, both},
		"fact of a mock":       {keys("mocks: [{when: has(facts.f), result: 1}]"), keys("mocks: [{when: has(facts.f), result: 1}]\nremember: [{fact: f, value: '1'}]"), "safe", "safe"},
		"mask of a fact":       {remembers("args.n"), files{keys: remembers("args.n").keys + "\nsensitive_fields: [s]"}, "behaviour", "widening"},
		"parentheses in Cedar": {policies(capAt5), policies(strings.Replace(capAt5, "context.n", "(context[\"n\"])", 1)), "", ""},

		"refused_when":        {files{}, keys("refused_when: error == 'no'"), "widening", "breaking"},
		"result rule":         {files{}, keys("result_rules: [{check: result.ok}]"), "breaking", "widening"},
		"result rule's fix":   {keys("result_rules: [{check: result.ok}]"), keys("result_rules: [{check: result.ok, fix: Stop.}]"), "behaviour", "behaviour"},
		"label":               {files{}, keys("labels: [untrusted]"), "breaking", "widening"},
		"upstream given":      {files{}, keys("upstream: a"), "widening", "breaking"},
		"stricter rate limit": {files{}, keys("rate_limit: 1"), "safe", "widening"},
		"larger burst":        {keys("rate_limit: 2"), keys("rate_limit: {rate: 1, burst: 9}"), "widening", "widening"},
		"limit for each user": {files{}, configured("limits: {user: 5}"), "safe", "widening"},
		"retries":             {files{}, keys("retries: 0"), "safe", "widening"},
		"cache":               {files{permission: "read"}, files{permission: "read", keys: "cache: 30s"}, "widening", "safe"},
		"cache of facts":      {files{permission: "read", keys: fact}, files{permission: "read", keys: fact + "cache: 30s"}, "widening", "widening"},
		"server's arguments":  {server("command: [files, /srv]"), server("command: [files, /]"), "widening", "widening"},
		"server's variable":   {server("command: [files]"), server("command: [files], env: {x-root: /}"), "widening", "widening"},
		"server's address":    {server("url: https://a.example"), server("url: https://b.example"), "widening", "widening"},
		"retention":           {files{}, configured("audit: {retention: 30d}"), "widening", "safe"},
		"retention is cut":    {configured("audit: {retention: 30d}"), configured("audit: {retention: 48h}"), "widening", "safe"},
		"state moves":         {files{}, configured("state: {file: other.db}"), "widening", "widening"},
		"results recorded":    {files{}, configured("audit: {record_results: true}"), "widening", "widening"},
		"step of check":       {files{}, configured("check: {steps: [replay, lint]}"), "widening", "safe"},
		"lint rule":           {files{}, keys("lint: {disable: [vague-name]}"), "widening", "safe"},
		"settings spelt out": {files{}, configured("version: 1\ncheck: {steps: [test, lint, prove, replay]}\naudit: {x-note: a, record_prompts: false}\n" +
			"state: {session_ttl: 1d, file: .dogwood/state.db}"), "", ""},

		"test":               {files{}, tested("{name: a, steps: [STEP]}"), "", "widening"},
		"test renamed":       {tested("{name: a, steps: [STEP]}"), tested("{name: b, steps: [STEP]}"), "", ""},
		"test's steps":       {tested("{name: a, steps: [STEP]}"), tested("{name: a, steps: [STEP, STEP]}"), "", "widening"},
		"test's expectation": {tested("{name: a, tool: pay, expect: deny}"), tested("{name: a, tool: pay, expect: allow}"), "widening", "widening"},
		"test's defaults":    {tested("STEP]\ndefaults: {agent: a}\nproofs: ["), tested("STEP]\ndefaults: {agent: b}\nproofs: ["), "widening", "widening"},

		"forbid":            {files{}, policies(capAt5), "breaking", "widening"},
		"permit":            {files{}, policies(strings.Replace(capAt5, "forbid", "permit", 1)), "widening", "breaking"},
		"policy edited":     {policies(capAt5), policies(strings.Replace(capAt5, "5", "6", 1)), both, both},
		"policy moved":      {policies(capAt5), files{more: "-- policies/b.cedar --\n@id(\"cap\") // why\n" + strings.ReplaceAll(capAt5, " ", "\n ")}, "", ""},
		"policy's reason":   {policies(capAt5), policies(`@reason("No.") ` + capAt5), "behaviour", "behaviour"},
		"@confirm":          {policies(capAt5), policies("@confirm " + capAt5), "widening", "breaking"},
		"forbidden group":   {files{policies: byGroup, more: grouped}, files{policies: byGroup, more: grouped, keys: "groups: [risky]"}, "breaking", "widening"},
		"forbidden server":  {files{policies: byUpstream, keys: "upstream: a"}, files{policies: byUpstream, keys: "upstream: b"}, both, "breaking"},
		"unused group":      {files{}, keys("groups: [a]"), "safe", "safe"},
		"tool under permit": {files{}, files{more: otherTool}, "widening", "breaking"},
		"tool under none":   {files{policies: `permit (principal, action, resource == Tool::"pay");`}, files{policies: `permit (principal, action, resource == Tool::"pay");`, more: otherTool}, "safe", "breaking"},

		"var in a rule":      {files{keys: "rules: [{check: args.n < vars.v}]", settings: "vars: {v: 1}"}, files{keys: "rules: [{check: args.n < vars.v}]", settings: "vars: {v: 2}"}, both, both},
		"var in a policy":    {files{policies: "permit (principal, action, resource) when { principal.vars.v };", settings: "vars: {v: true}"}, files{policies: "permit (principal, action, resource) when { principal.vars.v };", settings: "vars: {v: false}"}, both, both},
		"var nothing reads":  {files{}, configured("vars: {v: 1}"), "safe", "safe"},
		"agents listed":      {files{}, configured("agents: [{id: a}]"), "breaking", "widening"},
		"agent":              {configured("agents: [{id: a}]"), configured("agents: [{id: a}, {id: b}]"), "widening", "breaking"},
		"agent's tool":       {configured("agents: [{id: a, tools: []}]"), configured(`agents: [{id: a, tools: ["p*"]}]`), "widening", "breaking"},
		"budget":             {configured("agents: [{id: a}]"), configured("agents: [{id: a, budget: {max_calls: 5}}]"), "breaking", "widening"},
		"larger budget":      {configured("agents: [{id: a, budget: {max_duration: 5s}}]"), configured("agents: [{id: a, budget: {max_duration: 6s}}]"), "widening", "breaking"},
		"shadow":             {files{}, configured("rollouts: [{tool: pay, shadow: true}]"), "breaking", "widening"},
		"version served":     {files{}, files{more: payV2}, "breaking", "widening"},
		"version not served": {configured("agents: [{id: a, tools: [pay@1]}]"), files{more: payV2, settings: "agents: [{id: a, tools: [pay@1]}]"}, "safe", "safe"},
		"pin":                {files{more: payV2, settings: "agents: [{id: a, tools: [pay@1]}]"}, files{more: payV2, settings: "agents: [{id: a, tools: [pay@2]}]"}, "breaking", "widening"},
		"canary":             {files{more: payV2, settings: "rollouts: [{tool: pay, stable: 1}]"}, files{more: payV2, settings: "rollouts: [{tool: pay, stable: 1, canary: 2, percent: 5}]"}, "breaking behaviour", "widening behaviour"},
		"version escapes a forbid": {
			policies("forbid (principal, action, resource) when { resource.version.major == 1 };"),
			files{policies: permitAll + "forbid (principal, action, resource) when { resource.version.major == 1 };", more: payV2}, both, both,
		},
	} {
		t.Run(name, func(t *testing.T) {
			for want, r := range map[[2]string]*Result{{"forward", c.forward}: between(t, c.was, c.is), {"back", c.back}: between(t, c.is, c.was)} {
				if got := severities(r); got != want[1] {
					t.Errorf("%s: got %q, want %q", want[0], got, want[1])
					for _, change := range r.Changes {
						t.Log(change.Severity, change.Message)
					}
				}
			}
		})
	}
}

func withLock(f files, lock *workspace.Lock) files {
	f.more += "\n-- dogwood.lock --\n" + string(lock.Encode())
	return f
}

func TestAcceptanceCoversOneChangeOnce(t *testing.T) {
	long := `"` + strings.Repeat("a", 300)
	for name, build := range map[string]func(string) files{
		"policy": func(n string) files { return policies(`@id("cap") ` + strings.Replace(capAt5, "5", n, 1)) },
		"rule":   func(n string) files { return keys(`rules: [{id: r, check: 'args.s != ` + long + n + `"'}]`) },
		"var": func(n string) files {
			return files{keys: "rules: [{check: args.s != vars.v}]", settings: "vars: {v: " + long + n + `"}`}
		},
		"schema": func(n string) files { return files{input: "{properties: {a: {not: {const: " + n + "}}}}"} },
	} {
		base, head, later := build("5"), build("6"), build("7")
		lock := between(t, base, head).Accept(&workspace.Lock{}, "agreed")
		if r := between(t, base, withLock(head, lock)); !r.OK() || r.Changes[0].Reason != "agreed" {
			t.Errorf("%s: the accepted change fails", name)
		}
		if between(t, base, withLock(later, lock)).OK() {
			t.Errorf("%s: another change passes", name)
		}
		again := between(t, withLock(base, lock), withLock(head, lock))
		if again.OK() {
			t.Errorf("%s: an acceptance that was already merged passes the change a second time", name)
		}
		if !between(t, withLock(base, lock), withLock(head, again.Accept(lock, "agreed"))).OK() {
			t.Errorf("%s: it cannot be accepted again", name)
		}
		pruned := between(t, withLock(base, lock), head).Accept(&workspace.Lock{}, "agreed")
		if !between(t, withLock(base, lock), withLock(head, pruned)).OK() {
			t.Errorf("%s: it cannot be accepted again once the merged entry is deleted", name)
		}
	}
}

func TestAcceptanceOutlivesUnrelatedEdits(t *testing.T) {
	head := policies(capAt5)
	lock := between(t, files{}, head).Accept(&workspace.Lock{}, "agreed")
	moved := files{keys: "timeout: 3s", more: "-- policies/b.cedar --\n// moved\n" + capAt5}
	if !between(t, files{}, withLock(moved, lock)).OK() {
		t.Error("moving the policy lost its acceptance")
	}
}

func TestPublishedVersionsStayFrozen(t *testing.T) {
	publish := func(f files) *workspace.Lock {
		publication, err := workspacetest.Load(t, f.archive()).Publish(nil)
		if err != nil {
			t.Fatal(err)
		}
		return publication.Lock
	}
	was, edited := files{input: "{properties: {a: {}}}"}, files{input: "{properties: {a: {}, b: {}}}"}
	for want, head := range map[string]files{
		"taken out of the lock": edited, "has been rewritten": withLock(edited, publish(edited)), "withholds": withLock(edited, publish(was)),
	} {
		if r := between(t, withLock(was, publish(was)), head); r.OK() || !strings.Contains(r.Changes[0].Message, want) {
			t.Errorf("got %q, want %q", r.Changes[0].Message, want)
		}
	}
}
