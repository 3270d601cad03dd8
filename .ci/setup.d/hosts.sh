# shellcheck shell=bash
# The coding agents that the hook's tests drive. They stay off the PATH, and run only in a network namespace.
apt_install iproute2
conda_install nodejs=22.22.3
export PATH=$DOGWOOD_TOOLS/conda/nodejs-22.22.3/bin:$PATH
export DOGWOOD_HOSTS=$DOGWOOD_TOOLS/hosts/node_modules
mkdir -p "$DOGWOOD_TOOLS/hosts"
npm install --silent --no-audit --no-fund --ignore-scripts --save-exact --prefix "$DOGWOOD_TOOLS/hosts" \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 @github/copilot@1.0.102
