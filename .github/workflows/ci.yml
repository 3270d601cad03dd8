name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: golang:1.26-bookworm # .ci/run installs Debian's packages
    timeout-minutes: 45
    steps:
      - run: apt-get update -qq && apt-get install -qq -y --no-install-recommends bzip2 nodejs npm python3-venv
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/checkout@v5
        with:
          path: dogwood
          persist-credentials: false
      # Some tests read public data from ../shared, and fail in CI without it.
      - if: vars.SHARED_DATA_REPOSITORY != ''
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.SHARED_DATA_REPOSITORY }}
          path: shared
          persist-credentials: false
      - run: dogwood/.ci/run

  action:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          directory: examples
          base: ""
          strict: true
