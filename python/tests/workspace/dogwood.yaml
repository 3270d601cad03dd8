version: 1
agents:
  - id: support
  - {id: thrifty, budget: {max_tokens: 100}}
audit: {record_prompts: true}
