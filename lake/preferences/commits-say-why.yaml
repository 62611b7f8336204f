id: commits-say-why
kind: style
text: |
  A commit has a short imperative subject that names its effect, and a body that says why.
