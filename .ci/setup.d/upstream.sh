# shellcheck shell=bash
# The MCP client is tested against the protocol's reference servers.
npm_install @modelcontextprotocol/server-filesystem@2026.8.31 @modelcontextprotocol/server-everything@2026.8.31
