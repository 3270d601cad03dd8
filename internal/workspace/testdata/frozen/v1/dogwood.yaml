version: 1
check: {steps: [lint, test, replay, prove, regress]}
lint: {disable: [description-example], providers: [openai, anthropic, mcp, gemini, bedrock]}
vars: {limit: 500, repos: [acme/site]}
agents:
  - id: support
    tools: [query@1, "ref*"]
    budget: {max_calls: 7, max_duration: 30s, max_tokens: 50000, max_repeats: 3, monthly_tokens: 1000000}
rollouts:
  - {tool: query, stable: 1, canary: 2, percent: 10}
  - {tool: refund, shadow: true}
approvals: {by: approver, ttl: 5m}
upstreams:
  - {name: orders, http: {url: "http://127.0.0.1:9000", health: /healthz, headers: {Authorization: "Bearer ${ORDERS_KEY}"}}}
  - {name: files, mcp: {command: [server, /srv/docs], env: {MODE: strict}}}
  - {name: billing, grpc: {target: "127.0.0.1:9001", plaintext: true}}
limits: {user: {rate: 20}, global: {rate: 2000, burst: 3000}}
auth: {jwt: {issuer: "https://issuer.example", audience: dogwood, jwks_url: "https://issuer.example/keys"}}
audit: {dir: log, record_results: true, record_prompts: true, archive: "s3://logs/dogwood", retention: 90d}
state: {url: "redis://127.0.0.1:6379", session_ttl: 12h}
telemetry: {otlp: "http://127.0.0.1:4318"}
models:
  - {name: local, provider: openai, base_url: "http://127.0.0.1:8080/v1", model: small, api_key_env: MODEL_KEY}
