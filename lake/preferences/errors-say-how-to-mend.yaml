id: errors-say-how-to-mend
kind: style
text: |
  An error message says where the fault is, why it is one, and how to mend it.
