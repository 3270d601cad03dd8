package diff

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dogwood-cli/dogwood/internal/source"
	"github.com/dogwood-cli/dogwood/internal/workspace"
	"github.com/dogwood-cli/dogwood/internal/workspace/workspacetest"
)

// everyKey sets the keys of the settings and of a contract. «a|b» is an edit from a to b.
const everyKey = `-- dogwood.yaml --
version: 1
check: {steps: [«lint|test»]}
lint: {disable: [«vague-name|tool-name»], providers: [«mcp|openai»]}
mode: «enforce|observe»
vars: {v: «1|2»}
extends: [pack]
disable: [«first|second»]
default_contract: «none|pay»
agents:
  - id: «a|b»
    tools: [«pay|"*"», rolled]
    budget: {max_calls: «1|2», max_duration: «1s|2s», max_tokens: «1|2», max_repeats: «1|2», monthly_tokens: «1|2»}
rollouts:
  - {tool: rolled, stable: «1|3», canary: «2|3», percent: «1|2», shadow: «false|true»}
  - {tool: «pay|spare», shadow: true}
  - {tool: unserved, stable: «1|2»}
approvals: {by: «user|approver», ttl: «1m|2m», webhook: «https://a.example|https://b.example»}
upstreams:
  - {name: «h|i», http: {url: «https://a.example|https://b.example», health: «/a|/b», headers: {A: «a|b»}}}
  - {name: c, mcp: {command: [«a|b»], env: {A: «a|b»}}}
  - {name: m, mcp: {url: «https://a.example|https://b.example», headers: {A: «a|b»}}}
  - {name: g, grpc: {target: "«a|b».example:1", plaintext: «true|false», descriptor_set: «a|b», headers: {A: «a|b»}}}
  - {name: u, http: {url: https://a.example}}
  - {name: w, http: {url: https://a.example}}
limits: {user: {rate: «1|2», burst: «1|2», wait: «1s|2s»}, global: {rate: «1|2», burst: «1|2», wait: «1s|2s»}}
auth:
  jwt:
    issuer: «a|b»
    audience: «a|b»
    approver_clients: [«a|b»]
    role_separator: «a|b»
    scopes: [«a|b»]
    «jwks_url: https://a.example|secret_env: B»
    claims: {user: «a|b», tenant: «c|d», roles: «e|f», agent: «g|h», session: «i|j», scope: «k|l»}
server:
  {listen: "127.0.0.1:«18100|18101»", public_url: «https://a.example|https://b.example», allowed_origins: [«https://a.example|https://b.example»],
   tls: {cert: «a|b», key: «a|b»}, read_timeout: «1s|2s», drain_timeout: «1s|2s»}
audit: {dir: «a|b», record_results: «true|false», record_prompts: «true|false», archive: «s3://a/p|s3://b/p», retention: «30d|60d», evidence: {keep: «1d|2d», max_mb: «1|2», recipients: «[]|[age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p]»}}
state: {«url: "rediss://a.example", ca_file: a, prefix: a|file: b, fsync: true», session_ttl: «1h|2h»}
telemetry: {otlp: «https://a.example|https://b.example», trace_idle: «1s|2s»}
models:
  - {name: «a|b», provider: «openai|anthropic», base_url: «https://a.example|https://b.example», model: «a|b», api_key_env: «A|B»,
     temperature: «0|1», max_tokens: «1|2», timeout: «1s|2s», retries: «1|2», price: {input: «1|2», output: «1|2»}}
-- contracts/pay.yaml --
name: pay
version: «1|2»
description: «a|b»
permission: read
input_schema: {properties: {a: {type: string}, b: {type: string}, c: {type: string}, n: {type: integer, maximum: «1|2»}}, required: [c]}
output_schema: {maxLength: «1|2»}
allowed_roles: [«a|b»]
owner: {value: args.«a|b», except_roles: [«a|b»]}
tenant: {value: args.«a|b», except_roles: [«a|b»]}
rules: [{id: r, check: args.n < «1|2», fix: «a|b»}, {id: o, check: args.n > 0, observe: «false|true»}]
derive: {d: {type: «integer|number», value: «1|2», when: args.n < «1|2», fix: «a|b»}}
totals: {t: {type: «integer|number», add: «1|2», key: args.«a|b», scope: «user|tenant», window: «1h|2h»}}
remember: [{fact: «f|g», key: args.«a|b», value: «1|2», when: args.n < «1|2»}]
confirm: «true|false»
approvals: {by: «user|approver», ttl: «3m|4m»}
sensitive_fields: [{field: «x|y», keep: [«1|2», «1|2»]}]
idempotent: «true|false»
error_when: result == «1|2»
refused_when: error == "«a|b»"
result_rules: [{id: q, check: result == «1|2», fix: «a|b»}]
labels: [«a|b», {name: «c|d», when: args.n < «1|2», scope: «user|tenant», window: «1h|2h»}]
paths: [«a|b»]
sql: {argument: «a|b», dialect: «mysql|sqlite», tables: [«a|b»], functions: [«a|b»]}
shell: {argument: «a|b», opaque: «confirm|allow»}
groups: [«a|b»]
output: {max_tokens: «100|200», max_rows: «1|2», redact: [{pattern: «a|b»}], injection: «warn|block», hint: «a|b»}
upstream:
  {name: «u|w», tool: «a|b», method: «POST|PUT», path: «/a|/b», query: [a, «n|c»], query_styles: {a: «commas|pipes»}, body: «b|c», encoding: «json|form»,
   headers: {A: «a|b»}, defaults: «send|omit»}
output_check: «full|presence»
mcp: {title: «a|b», annotations: {destructiveHint: «true|false»}}
fallback: «a|b»
mocks: [{when: args.n < «1|2», result: «1|2»}, {error: «a|b»}]
timeout: «1s|2s»
retries: «1|2»
rate_limit: {rate: «1|2», burst: «1|2», wait: «1s|2s»}
rate_limit_key: «a|b»
max_concurrency: «1|2»
cache: «1s|2s»
breaker: {failure_rate: «0.1|0.2», min_requests: «1|2», window: «1s|2s», open_for: «1s|2s»}
record_results: «true|false»
lint: {disable: [«vague-name|tool-name»]}
-- pack/tests/named.yaml --
tests: [{name: first}, {name: second}]
-- contracts/more.yaml --
{name: «old|new», version: 1, description: d, permission: «read|write», input_schema: {}}
---
{name: spare, version: 1, description: d, permission: read, input_schema: {}}
---
{name: rolled, version: 1, description: d, permission: read, input_schema: {}}
---
{name: rolled, version: 2, description: d, permission: read, input_schema: {}}
---
{name: rolled, version: 3, description: d, permission: read, input_schema: {}}
---
{name: unserved, version: 1, description: d, permission: read, input_schema: {}}
---
{name: unserved, version: 2, description: d, permission: read, input_schema: {}}
`

func TestEveryKeyYieldsAChange(t *testing.T) {
	edit := regexp.MustCompile(`«([^|]*)\|([^»]*)»`)
	load := func(text string) *workspace.Workspace {
		return workspacetest.Load(t, edit.ReplaceAllString(text, "$1"))
	}
	base := load(everyKey)
	for _, at := range edit.FindAllStringSubmatchIndex(everyKey, -1) {
		head := load(everyKey[:at[0]] + everyKey[at[4]:at[5]] + everyKey[at[1]:])
		if len(compare(base, head).changes) == 0 || len(compare(head, base).changes) == 0 {
			t.Errorf("no change for %s", everyKey[strings.LastIndex(everyKey[:at[0]], "\n")+1:at[1]])
		}
	}
	// The table cannot tell whether other code does compare a key, so each such key must be edited above.
	for document, table := range map[*source.Node]keyTable{base.Settings.Node: settingKeys, base.Versions("pay")[0].Node: contractKeys} {
		set := keysOf(document)
		for key, j := range table.judges {
			if j.choose == nil && !slices.Contains(set, key) && !slices.Contains([]string{"$schema", "inputSchema", "outputSchema"}, key) {
				t.Errorf("everyKey lacks %s", key)
			}
		}
	}
}

// The editors' schemas list every key that a load takes.
func TestEveryKeyHasARule(t *testing.T) {
	for name, table := range map[string]keyTable{"dogwood": settingKeys, "contract": contractKeys} {
		common, _ := os.ReadFile("../scaffold/schemas/common.yaml")
		own, _ := os.ReadFile("../scaffold/schemas/" + name + ".yaml")
		documents, problems := source.Parse(&source.File{Text: string(common) + string(own)})
		if len(documents) != 1 {
			t.Fatal(name, problems)
		}
		for _, key := range declaredIn(documents[0]) {
			_, covered := table.judges[key]
			for at := range key {
				covered = covered || key[at] == '.' && !table.parents[key[:at]] && table.judges[key[:at]].choose != nil
			}
			if !covered && !table.parents[key] && !strings.HasPrefix(key, "match") {
				t.Errorf("%s in %s.yaml has no rule: add it to keys.go, with always(unlisted) if it should fail until accepted", key, name)
			}
		}
	}
}

func TestAKeyThatNoTableListsFailsTheGate(t *testing.T) {
	for _, text := range []string{"novel: 1", "audit: {novel: {a: b}}", "agents: [{id: a, budget: {novel: false}}]", "upstreams: {name: a, novel: []}"} {
		documents, _ := source.Parse(&source.File{Text: text})
		c := &comparison{}
		subject{comparison: c}.edits(settingKeys, nil, documents[0])
		if len(c.changes) != 1 || !c.changes[0].Fails() || !strings.HasPrefix(c.changes[0].ID, "unlisted:") {
			t.Errorf("%s: got %v", text, c.changes)
		}
	}
}

// keysOf lists a document's keys as dotted paths, also with * for a name that the user chooses.
func keysOf(n *source.Node) (keys []string) {
	for _, item := range n.Items {
		keys = append(keys, keysOf(item)...)
	}
	for _, field := range n.Fields {
		keys = append(keys, field.Name)
		for _, key := range keysOf(field.Value) {
			keys = append(keys, field.Name+"."+key, "*."+key)
		}
	}
	return keys
}

func declaredIn(schema *source.Node) (keys []string) {
	if schema == nil {
		return nil
	}
	for _, key := range declaredIn(schema.Get("additionalProperties")) {
		keys = append(keys, "*."+key)
	}
	for _, field := range (&source.Reader{}).Fields(schema.Get("properties")) {
		keys = append(keys, field.Name)
		for _, key := range declaredIn(field.Value) {
			keys = append(keys, field.Name+"."+key)
		}
	}
	return append(keys, declaredIn(schema.Get("items"))...)
}
