id: readers-serve-the-trunk
topic: store
learned_at: '2027-01-01'
confidence: high
body: |
  Readers serve the trunk's tip, never the work tree or a checked-out branch. A fact that is edited but not merged
  does not reach an agent.
checks:
- path: scripts/knowledge_lake/workspace/workspace.py
  contains: find_trunk(self.store)
  lacks: work_tree(
