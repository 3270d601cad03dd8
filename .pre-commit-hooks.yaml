# Both always run: a commit that only deletes a policy gives pre-commit no file to match.
- id: dogwood-check
  name: dogwood check
  description: Lints, tests and replays the workspace. Builds Dogwood on first use, which needs a C compiler.
  language: golang
  entry: dogwood check
  pass_filenames: false
  always_run: true

- id: dogwood-check-system
  name: dogwood check
  description: Lints, tests and replays the workspace, with the dogwood on the PATH.
  language: system
  entry: dogwood check
  pass_filenames: false
  always_run: true
