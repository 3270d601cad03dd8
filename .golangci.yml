version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Users list age1… keys as recipients, and a post-quantum key would add its long header to every block of evidence.
      - {linters: [staticcheck], text: 'SA1019: age\.(GenerateX25519Identity|ParseRecipients) '}
      # The gateway relays log messages for as long as MCP has them.
      - {linters: [staticcheck], text: 'SA1019: mcp\.MetaKeyLogLevel '}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
