# shellcheck shell=bash
# The adapters have an environment of their own: langchain-mcp-adapters needs mcp 1, and the gateway's tests need mcp 2.
adapter=$DOGWOOD_TOOLS/adapter
[ -x "$adapter/venv/bin/pip" ] || python3 -m venv "$adapter/venv"
"$adapter/venv/bin/pip" install -q --no-compile --disable-pip-version-check './python[example,test]' \
  langgraph==1.3.6 langgraph-prebuilt==1.2.0 langgraph-checkpoint==4.4.2 langgraph-checkpoint-sqlite==3.1.2 \
  langchain==1.7.1 langchain-core==1.9.6 langchain-mcp-adapters==0.3.2 mcp==1.30.0 \
  openai-agents==0.30.0 openai==3.76.1 pydantic-ai-slim==2.85.0 \
  httpcore==1.0.9 httpx==0.29.0 pydantic==2.14.4 fastapi==0.168.4 pyjwt==2.15.1 uvicorn==0.58.0 \
  attrs==26.1.0 pandas==3.1.2 pytest==9.2.0 mypy==2.5.0 ruff==0.17.8 pyyaml==6.0.5 uv==0.14.0
# The packages' tests build and install from this folder, and ask no registry.
export DOGWOOD_WHEELHOUSE=$DOGWOOD_TOOLS/wheelhouse
"$adapter/venv/bin/pip" download -q --disable-pip-version-check --dest "$DOGWOOD_WHEELHOUSE" \
  hatchling==1.33.0 httpcore==1.0.9 pydantic==2.14.4
# Only these go on the PATH, so that `python` stays the other environment's.
mkdir -p "$adapter/bin"
ln -sf "$adapter"/venv/bin/{mypy,pytest,ruff,uvx} "$adapter/bin"
export PATH=$adapter/bin:$PATH
