id: use-the-users-words
kind: style
text: |
  Name things in code as the manual does, with one name for one thing. Prefer a plain line to a clever one.
