id: docs-state-the-present
kind: style
text: |
  The manual describes today's product. Rewrite what a change outdates, and leave its history to commits.
