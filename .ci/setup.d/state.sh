# shellcheck shell=bash
# The state stores are tested against a real server.
conda_install valkey-server=9.1.0
