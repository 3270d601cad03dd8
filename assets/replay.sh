#!/usr/bin/env bash
# Makes replay.png, the picture in the README. It needs dogwood and chromium on the PATH.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cp -R ../examples "$scratch"
sed 's/500\.0/300.0/' ../examples/policies/support.cedar >"$scratch/examples/policies/support.cedar"
# Replay exits with 1 because the lower cap changes some calls.
dogwood -C "$scratch/examples" replay --format html >"$scratch/replay.html" || [ $? = 1 ]

flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync)
if [ "$(id -u)" = 0 ]; then
  flags+=(--no-sandbox) # Chromium does not start as root without it.
fi
chromium "${flags[@]}" --user-data-dir="$scratch/profile" --hide-scrollbars --window-size=900,626 \
  --screenshot=replay.png "file://$scratch/replay.html"
