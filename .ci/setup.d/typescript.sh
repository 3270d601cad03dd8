# shellcheck shell=bash
# The TypeScript package's tools, and the AI SDK that it is tested against.
conda_install nodejs=22.22.3
export PATH=$DOGWOOD_TOOLS/conda/nodejs-22.22.3/bin:$PATH
npm install --silent --no-audit --no-fund --ignore-scripts --prefix typescript
