# Each schema is this file followed by its own, so that they can share anchors.
$schema: http://json-schema.org/draft-07/schema#
x-anchors:
  - &closed {type: object, additionalProperties: false, patternProperties: {"^x-": {}}}
  - &text {type: [string, number, boolean]}
  - &texts {type: [array, string], items: *text}
  - &textMap {type: object, additionalProperties: *text}
  - &duration {type: [string, number], examples: [30s, 15m, 24h, 7d]}
  - &count {type: integer, minimum: 1}
  - &flag {type: boolean}
  - &rateLimit
    <<: *closed
    type: [object, number]
    properties:
      rate: {type: number, exclusiveMinimum: 0, description: Calls a second.}
      burst: {type: number, minimum: 1, description: "Default: twice the rate."}
      wait: {type: [string, number, boolean], description: How long a call may wait for its turn.}
  - &approvalKeys
    by: {enum: [user, approver], description: "Who confirms: the user, or someone else in the tenant."}
    ttl: {<<: *duration, description: How long an approval holds.}
  - &user
    <<: *closed
    type: [object, "null"]
    description: The user on whose behalf the agent calls.
    properties: {id: *text, tenant: *text, roles: *texts}
  - &given
    <<: *closed
    description: What the session already knows.
    properties:
      facts: {type: object}
      called: {<<: *texts, description: The tools that have succeeded.}
      labels: {<<: *texts, description: What the model may have seen.}
      totals: {type: object}
  - &callerKeys
    agent: {<<: *text, description: The agent's id.}
    user: *user
    vars: {type: object, description: Values in place of the workspace's vars.}
    now: {type: [string, number], description: The time of the call., examples: ["2026-01-31T09:00:00Z"]}
    given: *given
