# DuckDB's static libraries need each platform's own C++ toolchain, so a run builds
# only for the machine that it is on. .github/workflows/release.yml runs it on five.
version: 2
project_name: dogwood

builds:
  - &build
    id: linux-amd64
    targets: [linux_amd64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "linux-amd64" }}'
    main: ./cmd/dogwood
    env: [CGO_ENABLED=1]
    ldflags:
      - -s -w -X github.com/dogwood-cli/dogwood/internal/cli.stamp=v{{ .Version }}
      - -X github.com/dogwood-cli/dogwood/internal/scaffold.repository={{ envOrDefault "GITHUB_REPOSITORY" "" }}
      - '{{ if ne .Os "darwin" }}-extldflags=-Wl,--gc-sections{{ end }}' # leaves out the parts of DuckDB that nothing calls
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - cmd: >-
            sh -ec 'mkdir -p dist/completions;
            "$DOGWOOD" completion bash > dist/completions/dogwood.bash;
            "$DOGWOOD" completion zsh > dist/completions/_dogwood;
            "$DOGWOOD" completion fish > dist/completions/dogwood.fish;
            "$DOGWOOD" completion powershell > dist/completions/dogwood.ps1'
          env: ["DOGWOOD={{ .Path }}"]
  - <<: *build
    id: linux-arm64
    targets: [linux_arm64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "linux-arm64" }}'
  - <<: *build
    id: darwin-amd64
    targets: [darwin_amd64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "darwin-amd64" }}'
  - <<: *build
    id: darwin-arm64
    targets: [darwin_arm64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "darwin-arm64" }}'
  - <<: *build
    id: windows-amd64
    targets: [windows_amd64]
    skip: '{{ ne (print .Runtime.Goos "-" .Runtime.Goarch) "windows-amd64" }}'

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - README.md
      - docs
      - assets/replay.png
      - {src: dist/completions/*, dst: completions, strip_parent: true}

# The workflow writes the checksums and drafts the release, once every platform has passed.
checksum:
  disable: true
changelog:
  disable: true
release:
  disable: true
