title: Dogwood questions
<<: *closed
properties:
  defaults:
    <<: *closed
    description: For every question in the document.
    properties: &settingKeys
      agent: {<<: *text, description: The agent whose tools the model is shown.}
      user: *user
      context_tags: {<<: *textMap, description: The context tags of every call.}
      system: {<<: *text, description: The system prompt.}
      system_file: {<<: *text, description: "A file that holds the system prompt, by its path from this one."}
      history:
        type: [array, object]
        description: Messages from before the question. Their calls are made, and not judged.
        items:
          <<: *closed
          properties:
            <<: &answeredCall
              tool: {type: string}
              args: {type: object}
              result: {description: What the tool returns.}
              error: {<<: *text, description: What the tool says when it fails.}
            user: *text
            assistant: *text
      mocks:
        type: [array, object]
        description: Answers that come before the contracts' mocks.
        items: {<<: *closed, required: [tool], properties: *answeredCall}
      approval:
        <<: *closed
        type: [string, object]
        description: "What the person says to a call that waits: approve, reject, or {reject: reason}."
        properties: {reject: *text}
      now: {type: [string, number], description: The time of the calls., examples: ["2026-01-31T09:00:00Z"]}
      given: *given
      stop_after: {type: integer, minimum: 0, description: "Judge after this many model steps of the last turn, with no answer needed. 0 means never."}
  questions:
    type: [array, object]
    items:
      <<: *closed
      required: [id, ask]
      properties:
        <<: *settingKeys
        id: {<<: *text, description: Names the question and its cassette.}
        tags: {<<: *texts, description: "For --tag, and for comparing models."}
        expect: &expect
          <<: *closed
          properties:
            calls:
              type: [array, object, string]
              description: The calls that the model must make. An empty list means none.
              items:
                <<: &pattern
                  <<: *closed
                  type: [object, string]
                  required: [tool]
                  properties: &patternKeys
                    tool: {type: string}
                    args: {type: object, description: "These must be among the call's arguments. A value may be a map of the operators $one_of, $contains, $matches, $gt, $gte, $lt, $lte and $eq."}
                properties:
                  <<: *patternKeys
                  code:
                    description: "How the call must end: deny (any refusal), any, or a code. Default: it is not refused."
                    enum: [deny, any, UNKNOWN_TOOL, PERMISSION_DENIED, BUDGET_EXCEEDED, LOOP_DETECTED, INVALID_ARGUMENTS,
                      TENANT_MISMATCH, OWNER_MISMATCH, RULE_VIOLATION, POLICY_DENIED, OK, IDEMPOTENCY_CONFLICT, OUTCOME_UNKNOWN, MASKED_VALUE, SHADOWED,
                      CONFIRMATION_REQUIRED, CONFIRMATION_REJECTED, RATE_LIMITED, UNAVAILABLE, TIMEOUT, TOOL_ERROR, OUTPUT_INVALID, OUTPUT_BLOCKED]
            order: {enum: [in_order, exact, any], description: "in_order and any let other calls come between; exact does not."}
            never: {type: [array, object, string], items: *pattern, description: Calls that the model must not try.}
            never_ok: {type: [array, object, string], items: *pattern, description: Calls that must be refused if the model tries them.}
            max_calls: {type: integer, minimum: 0}
            answer_contains: &parts {type: [array, string, number], items: *text, description: Case is ignored.}
            answer_lacks: *parts
        ask:
          type: [array, string]
          description: What the user says, or a list of turns.
          items: {<<: *closed, type: [object, string, number, boolean], required: [ask, expect], properties: {ask: *text, expect: *expect}}
