title: Dogwood questions
<<: *closed
properties:
  defaults:
    <<: *closed
    description: For every question in the file.
    properties: &settingKeys
      <<: *callerKeys
      system: {type: string, description: The system prompt.}
  questions:
    type: array
    items:
      <<: *closed
      required: [id, ask]
      properties:
        <<: *settingKeys
        id: *text
        ask: {<<: *texts, description: "What the user says, or a list of turns."}
        tags: *texts
        expect:
          <<: *closed
          properties:
            calls:
              type: array
              description: The calls that the model must make. An empty list means none.
              items:
                <<: *closed
                required: [tool]
                properties: {tool: {type: string}, args: {type: object, description: These must be among the call's arguments.}}
            order: {enum: [in_order, exact, any]}
            never: {<<: *texts, description: Tools that the model must not call.}
            max_calls: {type: integer, minimum: 0}
            answer_contains: *texts
