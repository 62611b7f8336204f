id: written-bundles-hold-nothing-personal
topic: safety
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/bundles/**
body: |
  A bundle that is written to a file is rendered from one store alone, so a personal fact cannot reach a tracked file.
checks:
- path: scripts/knowledge_lake/bundles/rendering.py
  contains: portable=True
- path: scripts/knowledge_lake/bundles/rendering.py
  contains: workspace.alone()
