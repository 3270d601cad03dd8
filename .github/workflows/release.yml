name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch: # a snapshot on every platform, with nothing published

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Linux builds in a manylinux image, so that the binary needs only glibc 2.28 whatever the runner has.
        include:
          - {runner: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64}
          - {runner: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64}
          - {runner: macos-26-intel}
          - {runner: macos-26}
          - {runner: windows-2025}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    env:
      MACOSX_DEPLOYMENT_TARGET: "12.0" # the oldest macOS that Go supports
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the version comes from the tags
          persist-credentials: false
      - if: matrix.container
        name: Use the image's Python, and let its git read the checkout
        run: |
          echo /opt/python/cp313-cp313/bin >> "$GITHUB_PATH"
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: goreleaser/goreleaser-action@v7
        with:
          version: v2.11.2
          args: release --clean ${{ github.event_name != 'push' && '--snapshot' || '' }}
        env:
          GOFLAGS: -trimpath
      - name: Try the archive outside the checkout
        run: packaging/try-archive.sh dist
      - name: Build the wheel and the npm packages
        run: python packaging/build.py "$(find dist -type f -name dogwood -o -name dogwood.exe)"
      - name: Install and try them outside the checkout
        run: |
          python -m pip install pytest==9.2.0 pyyaml==6.0.5 uv==0.14.0
          DOGWOOD_DIST=dist python -m pytest packaging
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: |
            dist/*.tar.gz
            dist/*.zip
            dist/*.whl
            dist/*.tgz
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      # Every runner builds the npm package that has no binary, so the copies are taken one folder at a time.
      - uses: actions/download-artifact@v8
        with:
          path: built
      - name: Gather the files and their checksums
        run: |
          mkdir dist
          for folder in built/*; do cp "$folder"/* dist; done
          cd dist
          ls ./*-manylinux_2_28_x86_64.whl # the workflow that init writes names this file
          sha256sum -- * > ../checksums.txt
      - name: Draft the release
        run: gh release create "$GITHUB_REF_NAME" dist/* checksums.txt --draft --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
