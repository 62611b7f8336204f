id: templates-are-sandboxed
topic: safety
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/templates/**
body: |
  Bundle templates come from the store, so they run in Jinja's immutable sandbox.
checks:
- path: scripts/knowledge_lake/templates/sandbox.py
  contains: (ImmutableSandboxedEnvironment)
