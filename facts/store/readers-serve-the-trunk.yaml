id: readers-serve-the-trunk
topic: store
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/workspace/**
- scripts/knowledge_lake/store/trunk.py
body: |
  Readers serve the trunk's tip, never the work tree or a checked-out branch. A fact that is edited but not merged
  does not reach an agent.
checks:
- path: scripts/knowledge_lake/workspace/serving.py
  contains: find_trunk(store)
- path: scripts/knowledge_lake/workspace/workspace.py
  lacks: work_tree(
