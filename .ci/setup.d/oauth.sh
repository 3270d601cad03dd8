# shellcheck shell=bash
# Upstream OAuth is tested against a real authorization server.
npm_install oidc-provider@9.16.1
