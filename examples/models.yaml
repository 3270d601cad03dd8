# The model that the cassettes in questions/ come from. docs/regress.md says how to serve it.
#   dogwood -C examples --config examples/models.yaml regress --record --parallel 1
check: {steps: [lint, test, replay, regress]}
models:
  - name: smollm2
    provider: openai
    base_url: http://127.0.0.1:11434/v1
    model: SmolLM2-360M-Instruct-Q8_0
    temperature: 0
    max_tokens: 96
    timeout: 15m
