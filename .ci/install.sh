# Installers for the scripts in setup.d. Each does nothing if its work is done.

DOGWOOD_TOOLS=${DOGWOOD_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/dogwood-ci}
export DOGWOOD_NODE_MODULES=$DOGWOOD_TOOLS/npm/node_modules
export PATH=$DOGWOOD_TOOLS/venv/bin:$DOGWOOD_NODE_MODULES/.bin:$PATH
mkdir -p "$DOGWOOD_TOOLS"

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

apt_install() {
  if ! dpkg -s "$@" >/dev/null 2>&1; then
    [ -n "${apt_updated:-}" ] || as_root apt-get update -qq
    apt_updated=1
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null
  fi
}

# Each package gets its own environment, at the end of the PATH, so that the
# Python or Go that it may bring along does not replace the machine's.
conda_install() {
  command -v micromamba >/dev/null || { echo "micromamba must be on the PATH: see https://mamba.readthedocs.io" >&2; return 1; }
  local package prefix
  for package in "$@"; do
    prefix=$DOGWOOD_TOOLS/conda/${package//[^A-Za-z0-9._-]/-}
    if [ ! -e "$prefix/.installed" ]; then
      rm -rf "$prefix"
      micromamba create -q -y -p "$prefix" -c conda-forge "$package" >/dev/null
      touch "$prefix/.installed"
    fi
    export PATH=$PATH:$prefix/bin
  done
}

pip_install() {
  [ -x "$DOGWOOD_TOOLS/venv/bin/pip" ] || python3 -m venv "$DOGWOOD_TOOLS/venv"
  "$DOGWOOD_TOOLS/venv/bin/pip" install -q --no-compile --disable-pip-version-check "$@"
}

npm_install() {
  mkdir -p "$DOGWOOD_TOOLS/npm"
  npm install --silent --no-audit --no-fund --save-exact --prefix "$DOGWOOD_TOOLS/npm" "$@"
}
