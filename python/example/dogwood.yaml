version: 1
check: {steps: [lint, test]}
auth:
  jwt: {issuer: support-app, audience: dogwood, secret_env: GATEWAY_SECRET}
agents:
  - id: support
    budget: {max_calls: 10, max_tokens: 50000}
