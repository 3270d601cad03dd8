title: Dogwood settings
<<: *closed
properties:
  version: {const: 1, description: The version of the workspace's formats.}
  extends: {<<: *texts, description: "Packs whose contracts, policies, vars and tests are added: folders, or builtin:NAME."}
  disable: {<<: *texts, description: "The ids of the packs' policies and rules to turn off, and the names of their tests and proofs."}
  default_contract: {<<: *text, description: "The contract that judges a tool which has none. Default: none, and such a call is refused."}
  mode: {enum: [enforce, observe], description: "With observe, every call runs, and its record says what enforcing would have done."}
  check:
    <<: *closed
    properties:
      steps: {type: array, minItems: 1, items: {enum: [lint, test, replay, prove, regress]}, description: What dogwood check runs.}
  lint:
    <<: *closed
    properties:
      disable: {<<: *texts, description: The ids of lint rules to skip.}
      providers: {type: array, items: {enum: [openai, anthropic, mcp, gemini, bedrock]}, description: Those whose limits are errors.}
  vars: {type: object, description: Values that rules read as vars and policies as principal.vars.}
  agents:
    type: array
    description: "The agents that may call. Default: any, with every tool."
    items:
      <<: *closed
      required: [id]
      properties:
        id: *text
        tools: {<<: *texts, description: "Names, patterns, or pins such as query_order@3. Default: every tool."}
        budget:
          <<: *closed
          properties:
            max_calls: {<<: *count, description: In one trace.}
            max_duration: {<<: *duration, description: Of one trace.}
            max_tokens: {<<: *count, description: In one trace.}
            max_repeats: {<<: *count, description: Identical calls in a row.}
            monthly_tokens: {<<: *count, description: For one user.}
  rollouts:
    type: array
    items:
      <<: *closed
      required: [tool]
      properties:
        tool: {type: string}
        stable: {type: [string, number]}
        canary: {type: [string, number]}
        percent: {type: number, minimum: 0, maximum: 100, description: The share of sessions that get the canary.}
        shadow: {<<: *flag, description: Record the calls without running them.}
  approvals:
    <<: *closed
    properties:
      <<: *approvalKeys
      webhook: {type: string, description: A URL that is told of each new approval.}
  upstreams:
    type: array
    description: The servers that run tools. ${VAR} is read from the environment.
    items:
      <<: *closed
      required: [name]
      properties:
        name: *text
        http:
          <<: *closed
          type: [object, "null"]
          properties:
            url: *text
            health: *text
            headers: *textMap
            oauth: &oauth
              <<: *closed
              type: [object, "null"]
              description: How the gateway gets access tokens for this server.
              properties:
                grant: {enum: [client_credentials, token_exchange, login]}
                token_url: *text
                client_id: *text
                client_secret_env: {<<: *text, description: The environment variable that holds the client's secret.}
                scopes: *texts
                audience: *text
                resource: *text
        mcp: {<<: *closed, type: [object, "null"], properties: {command: *texts, env: *textMap, url: *text, headers: *textMap, oauth: *oauth, sampling: {type: boolean, default: false}}}
        grpc: {<<: *closed, type: [object, "null"], properties: {target: *text, plaintext: *flag, descriptor_set: *text, headers: *textMap}}
  limits: {<<: *closed, description: Rate limits across tools., properties: {user: *rateLimit, global: *rateLimit}}
  auth:
    <<: *closed
    description: How callers prove who they are. Without it, the gateway listens only on loopback.
    required: [jwt]
    properties:
      jwt:
        <<: *closed
        properties:
          issuer: *text
          audience: {type: [string, array], items: *text}
          approver_clients: {<<: *texts, description: The values of the agent claim that stand for apps in which people approve.}
          role_separator: {<<: *text, description: What divides roles that come as one text.}
          scopes: {<<: *texts, description: What MCP clients are told to ask for when they sign in.}
          jwks_url: *text
          secret_env: {<<: *text, description: The environment variable that holds a shared secret.}
          claims:
            <<: *closed
            description: The names of the token's claims.
            properties: {user: *text, tenant: *text, roles: *text, agent: *text, session: *text, scope: *text}
  server:
    <<: *closed
    properties:
      listen: {<<: *text, default: "127.0.0.1:8484"}
      public_url: *text
      allowed_origins: *texts
      tls: {<<: *closed, properties: {cert: *text, key: *text}}
      read_timeout: *duration
      drain_timeout: *duration
  audit:
    <<: *closed
    properties:
      dir: {<<: *text, default: .dogwood/audit}
      record_results: *flag
      record_prompts: *flag
      archive: {<<: *text, examples: ["s3://bucket/prefix"]}
      retention: *duration
      evidence:
        description: Calls' results, encrypted, for replay.
        anyOf:
          - enum: ["on", "off", true, false]
          - <<: *closed
            properties:
              keep: *duration
              max_mb: {type: integer, minimum: 1, default: 1024}
              recipients: {type: [array, string], items: {type: string}, description: "age public keys. Default: the user's own key."}
  state:
    <<: *closed
    description: Where sessions, totals and approvals are kept.
    properties:
      url: {<<: *text, description: "A Valkey or Redis URL. Default: an embedded file."}
      ca_file: *text
      prefix: *text
      file: *text
      fsync: *flag
      session_ttl: *duration
  telemetry: {<<: *closed, properties: {otlp: {<<: *text, description: The URL that spans are sent to.}, trace_idle: *duration}}
  models:
    type: array
    description: The models that dogwood regress asks.
    items:
      <<: *closed
      required: [name]
      properties:
        name: *text
        provider: {enum: [openai, openai-responses, anthropic]}
        base_url: *text
        model: *text
        api_key_env: {<<: *text, description: The environment variable that holds the key.}
        temperature: {type: number, minimum: 0, maximum: 2}
        max_tokens: {<<: *count, description: The longest reply.}
        max_completion_tokens: {<<: *count, description: "In place of max_tokens, for a base_url that wants this name."}
        reasoning_effort: {enum: [none, minimal, low, medium, high, xhigh, max]}
        timeout: {<<: *duration, description: For one request.}
        retries: {type: integer, minimum: 0}
        price:
          <<: *closed
          description: What a million tokens cost.
          required: [input, output]
          properties: {input: {type: number, minimum: 0}, output: {type: number, minimum: 0}}
