# shellcheck shell=bash
# The gateway's real peers: the official MCP clients, three reference servers and the conformance suite, which needs Node 22.
conda_install nodejs=22.22.3
export PATH=$DOGWOOD_TOOLS/conda/nodejs-22.22.3/bin:$PATH
npm_install @modelcontextprotocol/client@2.6.0 @modelcontextprotocol/conformance@0.1.16 \
  @modelcontextprotocol/server-everything@2026.8.31 @modelcontextprotocol/server-filesystem@2026.8.31
pip_install mcp==2.4.1 mcp-server-git==2026.10.19
