# shellcheck shell=bash
# A real editor for the language server's test, and a copy of the VS Code extension with its build tools.
conda_install nvim=0.12.2 nodejs=22.22.3
export PATH=$DOGWOOD_TOOLS/conda/nodejs-22.22.3/bin:$PATH
rm -rf "$DOGWOOD_TOOLS/vscode/src"
cp -r editors/vscode "$DOGWOOD_TOOLS"
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$DOGWOOD_TOOLS/vscode"
