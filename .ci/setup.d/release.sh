# shellcheck shell=bash
# The release's configuration is checked, and the manual upgrades a real MCP server.
conda_install goreleaser=2.11.2 actionlint=1.7.12
command -v curl >/dev/null || apt_install curl
npm_install server-filesystem-2026.7.4@npm:@modelcontextprotocol/server-filesystem@2026.7.4 \
  server-filesystem-2026.8.31@npm:@modelcontextprotocol/server-filesystem@2026.8.31
