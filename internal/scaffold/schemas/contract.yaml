title: Dogwood contract
description: One version of a tool, or with match, keys for every tool that it matches.
<<: *closed
anyOf:
  - required: [name, version, description, permission, input_schema]
  - required: [name, version, description, permission, inputSchema]
  - required: [match]
properties:
  $schema: *text
  name: {type: string, description: The name that the model calls.}
  version: {type: [string, number], examples: [1.0.0]}
  description: {type: string, description: "For the model: what the tool does, when not to use it, and an example."}
  permission: &permission {enum: [read, write, exec], description: What the tool does to the world.}
  input_schema: &input
    description: A JSON Schema of the arguments.
    anyOf: &jsonSchema [{$ref: "http://json-schema.org/draft-07/schema#"}, {type: object}]
  inputSchema: *input
  output_schema: &output {description: A JSON Schema of the result., anyOf: *jsonSchema}
  outputSchema: *output
  output_check: {enum: [full, presence], default: full, description: "With presence, any object or list passes, whatever the output schema says."}
  mcp:
    <<: *closed
    description: What MCP clients are told of the tool, beside its description and schemas.
    properties: {title: *text, annotations: {type: object}, icons: {type: array}, execution: {type: object}, _meta: {type: object}}
  match:
    <<: *closed
    description: Gives this document's keys to the tools for which all of these hold.
    properties:
      tools: {<<: *texts, description: 'Names, patterns such as "update_*", or pins such as query_order@3.'}
      permission: {anyOf: [*permission, {type: array, items: *permission}]}
      upstream: *texts
      has_args: *texts
  allowed_roles: {<<: *texts, description: "The user needs one of these roles. Default: any role."}
  owner:
    <<: &ownership
      <<: *closed
      type: [object, string]
      required: [value]
      properties: {value: {type: string, description: A CEL expression.}, except_roles: *texts}
    description: An expression that must equal the calling user's id.
  tenant: {<<: *ownership, description: An expression that must equal the caller's tenant.}
  rules:
    type: array
    description: Conditions that every call must meet, in order.
    items:
      <<: *closed
      required: [check]
      properties:
        id: *text
        check: {type: [string, boolean], description: A CEL expression that must be true.}
        observe: {<<: *flag, description: "Record what the rule would refuse, and refuse nothing."}
        fix: &fix {type: string, description: What the model is told when the call is refused.}
  derive:
    type: object
    description: More values for policies to read in context, by name.
    additionalProperties:
      <<: *closed
      required: [type, value]
      properties:
        type: {enum: [string, integer, number, boolean, "[string]", [string]]}
        value: &expression {<<: *text, description: A CEL expression.}
        when: &when {type: [string, boolean], description: "A CEL condition. Default: always."}
        fix: *fix
  totals:
    type: object
    description: Running totals for policies to read in context.totals, by name.
    additionalProperties:
      <<: *closed
      required: [add]
      properties:
        type: {enum: [integer, number]}
        add: {<<: *text, description: A CEL expression for what this call adds.}
        key: {<<: *text, description: "A CEL expression; one total is kept for each of its values."}
        scope: {enum: [session, user, tenant, global]}
        window: {<<: *duration, description: How long a call counts.}
  remember:
    type: array
    description: Facts to keep for the session when the call succeeds.
    items:
      <<: *closed
      required: [fact, value]
      properties:
        fact: {type: string}
        key: *expression
        value: {type: [string, number, boolean, "null"], description: "A CEL expression, which also sees result; null forgets."}
        when: *when
  confirm: {type: [boolean, string], description: "Whether a person must agree, or a CEL condition. Default: true for write and exec."}
  approvals: {<<: *closed, properties: *approvalKeys}
  sensitive_fields:
    type: [array, string]
    description: Names or dotted paths that are masked in results and records.
    items:
      <<: *closed
      type: [object, string]
      required: [field]
      properties:
        field: {type: string}
        keep: {type: array, items: {type: integer, minimum: 0}, minItems: 2, maxItems: 2, description: The characters left readable at the start and at the end.}
  idempotent: {<<: *flag, description: "A call must carry a request_id, and runs once for each."}
  error_when: {type: string, description: A CEL condition on result that makes the call a tool error.}
  refused_when: {type: string, description: "A CEL condition on error, the text of a failure. If it holds, the tool did not act."}
  deduplicates: {<<: *flag, description: "The upstream honours the idempotency key, so a write may be sent again."}
  result_rules:
    type: array
    description: Conditions on result. If one fails, the result is withheld.
    items: {<<: *closed, required: [check], properties: {id: *text, check: {type: [string, boolean]}, fix: *text}}
  labels:
    type: array
    description: What the model may have seen once the tool has run.
    items:
      anyOf:
        - {type: string}
        - <<: *closed
          required: [name]
          properties: {name: *text, when: *when, scope: {enum: [session, user, tenant, global]}, window: *duration}
  paths: {<<: *texts, description: Arguments that are cleaned as file paths before any policy sees them.}
  sql:
    <<: *closed
    description: Parses an argument as SQL, and holds it to these tables and functions.
    required: [argument]
    properties:
      argument: {type: string}
      dialect: {enum: [postgres, mysql, sqlite], description: "The database. Without it, text that the three read differently is refused."}
      tables: *texts
      functions: *texts
  shell:
    <<: *closed
    description: Parses an argument as a shell command, so that policies judge each of its parts.
    required: [argument]
    properties:
      argument: {type: string}
      opaque: {enum: [confirm, deny, allow], default: confirm, description: What is done with a command that cannot all be read before it runs.}
  groups: {<<: *texts, description: The ToolGroups that the tool is in.}
  output:
    <<: *closed
    description: What is done to a result before the model reads it.
    properties:
      max_tokens: {<<: *count, default: 2000}
      max_rows: *count
      redact:
        type: [array, string]
        items:
          <<: *closed
          type: [object, string]
          examples: [card, cn_id, us_ssn, secret, phone, email]
          properties: {pattern: {type: string, description: An RE2 pattern.}}
      injection: {enum: [block, warn, "off"]}
      hint: {type: string, description: Ends the notice of a truncated result.}
  upstream:
    <<: *closed
    type: [object, string]
    description: Where the tool runs, by a name from upstreams in dogwood.yaml.
    properties:
      name: *text
      tool: {<<: *text, description: The tool's name there.}
      method: {type: string, description: "An HTTP method, or package.Service/Method for gRPC."}
      path: {type: string, description: "An HTTP path, with {argument} segments."}
      query: {<<: *texts, description: Arguments that are sent in the query.}
      query_styles:
        type: object
        additionalProperties: {enum: [brackets, appended, commas, spaces, pipes, json]}
        description: How some arguments are written in the query. Without a style, a list repeats its name and an object is JSON.
      body: {type: string, description: The one argument that is sent as the body.}
      encoding:
        enum: [json, form, form_brackets, text, none]
        default: json
        description: "How an HTTP body is written: as JSON, as a URL-encoded form, as a form with names such as card[cvc], as the text of one argument, or not at all."
      headers:
        type: object
        additionalProperties: {type: string}
        description: 'HTTP headers, each with a fixed text or an argument: {If-Match: "{etag}"}.'
      defaults:
        enum: [send, omit]
        description: Whether the schema's defaults go into an HTTP body. Without this key they do, except in a PATCH.
  fallback: {type: string, description: What the model is told to do when the tool cannot be used.}
  mocks:
    type: array
    description: Made-up answers for tests and serve --mock. The first that matches answers.
    items: {<<: *closed, properties: {when: *when, result: {}, error: *text, refused: *flag}}
  timeout: {<<: *duration, default: 10s}
  max_timeout: {<<: *duration, description: How long the call may take if its MCP server keeps reporting progress.}
  retries: {type: integer, minimum: 0, default: 2}
  rate_limit: *rateLimit
  rate_limit_key: {<<: *text, description: Tools with one key share a rate limit.}
  max_concurrency: {<<: *count, default: 32}
  cache: {type: [string, number, boolean], description: How long a read tool's result is reused.}
  breaker:
    <<: *closed
    description: When a failing tool is left alone.
    properties:
      failure_rate: {type: number, minimum: 0, maximum: 1}
      min_requests: *count
      window: *duration
      open_for: *duration
  record_results: {<<: *flag, description: Keep masked results in the audit log.}
  lint: {<<: *closed, properties: {disable: {<<: *texts, description: The ids of lint rules to skip for this tool.}}}
