# yaml-language-server: $schema=schemas/dogwood.schema.json
version: 1
check:
  steps: [lint, test, replay, prove]
