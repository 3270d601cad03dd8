name: Dogwood check
description: Lints, tests and replays a Dogwood workspace, and shows what a pull request changes.

inputs:
  directory:
    description: The workspace's folder.
    default: .
  base:
    description: The git ref or folder to compare with. By default a pull request's target branch; if empty, nothing is compared.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
  config:
    description: Files to merge over dogwood.yaml, one a line, by their paths from the job's folder. An overlay is compared only if it is named here.
    default: ""
  strict:
    description: Whether lint warnings fail, true or false.
    default: "false"
  prove:
    description: Whether to prove which way each changed policy goes, true or false. Needs z3 on the PATH.
    default: "false"
  allow-inconclusive:
    description: Whether recorded calls that replay cannot judge pass, true or false.
    default: "false"

runs:
  using: composite
  steps:
    # The action builds its own source, so the ref after its @ picks the version.
    - id: source
      name: Digest the source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find go.mod go.sum cmd internal -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "key=dogwood-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$digest" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/dogwood-bin
        key: ${{ steps.source.outputs.key }}
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - if: steps.cache.outputs.cache-hit != 'true'
      name: Build
      shell: bash
      run: GOBIN="$RUNNER_TEMP/dogwood-bin" go install -C "$GITHUB_ACTION_PATH" -buildvcs=false -ldflags='-s -w' ./cmd/dogwood
    # Saved now, since a cache's own last step is skipped when the check fails.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/dogwood-bin
        key: ${{ steps.source.outputs.key }}
    - id: check
      name: Check
      shell: bash
      env: # Inputs reach the script as variables, never as its text.
        DIRECTORY: ${{ inputs.directory }}
        BASE: ${{ inputs.base }}
        CONFIG: ${{ inputs.config }}
        STRICT: ${{ inputs.strict }}
        PROVE: ${{ inputs.prove }}
        ALLOW_INCONCLUSIVE: ${{ inputs.allow-inconclusive }}
      run: |
        check=("$RUNNER_TEMP/dogwood-bin/dogwood" check "--directory=$DIRECTORY" "--strict=$STRICT" "--allow-inconclusive=$ALLOW_INCONCLUSIVE")
        while IFS= read -r file; do
          if [ -n "$file" ]; then check+=("--config=$file"); fi
        done <<< "$CONFIG"
        if [ -n "$BASE" ]; then check+=("--base=$BASE" "--prove=$PROVE"); fi
        "${check[@]}" --format markdown >> "$GITHUB_STEP_SUMMARY" 2> /dev/null || true
        "${check[@]}" --format github
