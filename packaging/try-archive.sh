#!/usr/bin/env bash
# Unpacks the one archive in a folder somewhere else, and runs it as a new user would.
set -euo pipefail
shopt -s nullglob
dist=$(cd "$1" && pwd)
archives=("$dist"/*.tar.gz "$dist"/*.zip)
[ ${#archives[@]} = 1 ] || { echo "$dist holds ${#archives[@]} archives, not one" >&2; exit 1; }

scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
cd "$scratch"
case ${archives[0]} in
  *.zip) unzip -q "${archives[0]}" ;;
  *) tar -xzf "${archives[0]}" ;;
esac

for file in LICENSE completions/{dogwood.bash,_dogwood,dogwood.fish,dogwood.ps1}; do
  [ -s "$file" ] || { echo "the archive lacks $file" >&2; exit 1; }
done
version=$(basename "${archives[0]}" | cut -d_ -f2)
./dogwood --version | grep -Fx "dogwood version v$version"
./dogwood init workspace
./dogwood -C workspace check --strict
