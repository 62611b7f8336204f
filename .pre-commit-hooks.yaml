- id: knowledge
  name: Facts that this commit outdates
  description: Warns when the staged code outdates a fact, and fails when it refutes a fact's check.
  entry: knowledge report --staged
  language: system  # The installed command, so that the hook and the store agree on a version.
  pass_filenames: false
  always_run: true  # Or a commit that only deletes files would be skipped.
  verbose: true  # Or a warning would not be shown.
  stages: [pre-commit]
