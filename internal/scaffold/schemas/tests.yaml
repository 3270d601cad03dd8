title: Dogwood policy tests and proofs
<<: *closed
properties:
  defaults:
    <<: *closed
    description: For every test in the file.
    properties: &settingKeys
      <<: *callerKeys
      tags: {<<: *textMap, description: The call's context tags.}
  tests:
    type: array
    items:
      <<: *closed
      anyOf: [{required: [tool, expect]}, {required: [steps]}]
      properties:
        <<: &stepKeys
          <<: *settingKeys
          name: *text
          tool: {type: string, description: "A name, or a name and version such as refund_order@2."}
          args: {type: [object, string], description: "The arguments, or the model's own text."}
          request_id: *text
          trace: {<<: *text, description: "Starts a new trace, for budgets."}
          session: {<<: *text, description: "The session of this call. Default: the test's own."}
          result: {description: "What the tool returns. Default: its mock."}
          error: {<<: *text, description: What the tool fails with.}
          refused: {type: boolean, description: "With error: the tool certainly did not act."}
          expect:
            description: allow, confirm, deny (by a role, an ownership check, a rule or a policy), or a code.
            enum: [allow, confirm, deny, UNKNOWN_TOOL, PERMISSION_DENIED, BUDGET_EXCEEDED, LOOP_DETECTED, INVALID_ARGUMENTS,
              TENANT_MISMATCH, OWNER_MISMATCH, RULE_VIOLATION, POLICY_DENIED, OK, IDEMPOTENCY_CONFLICT, OUTCOME_UNKNOWN, MASKED_VALUE, SHADOWED,
              CONFIRMATION_REQUIRED, CONFIRMATION_REJECTED, RATE_LIMITED, UNAVAILABLE, TIMEOUT, TOOL_ERROR, OUTPUT_INVALID, OUTPUT_BLOCKED]
          then: {enum: [OK, TOOL_ERROR, OUTPUT_INVALID, OUTPUT_BLOCKED], description: The code once the call is approved.}
          policy: {<<: *texts, description: Policies or rules that must be among those that decided.}
          message_contains: &contains {type: [array, string, number], items: *text}
          output: {description: What the model must see.}
          output_contains: *contains
          output_lacks: *contains
          truncated: *flag
        steps:
          type: array
          description: Calls, in order.
          items: {<<: *closed, required: [tool, expect], properties: *stepKeys}
  proofs:
    type: array
    items:
      <<: *closed
      oneOf: [{required: [never]}, {required: [always]}, {required: [total]}, {required: [order]}, {required: [never_after]}]
      properties:
        name: *text
        never: {type: string, description: A Cedar permit. No request that it matches may be allowed.}
        always: {type: string, description: A Cedar permit. Every request that it matches must be allowed.}
        total:
          <<: *closed
          description: Some calls never add up to more than a limit.
          required: [calls, of, at_most]
          properties:
            calls: &claimTools {<<: *texts, description: "Tools, by name or pattern."}
            of: {type: [string, number], description: "What a call counts for, in CEL."}
            per: {enum: [session, user, tenant, global]}
            window: {type: [string, number], description: "A length of time, such as 24h."}
            at_most: {type: number, minimum: 0}
        order:
          <<: *closed
          description: In a session, some calls run only after another has succeeded.
          required: [first, then]
          properties:
            first: *claimTools
            then: *claimTools
            same: {type: string, description: "What the two calls must agree on, in CEL."}
        never_after:
          <<: *closed
          description: In a session, some calls do not run once another has.
          required: [first, then]
          properties:
            first: *claimTools
            then: *claimTools
            unless_confirmed: *flag
