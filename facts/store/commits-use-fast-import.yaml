id: commits-use-fast-import
topic: store
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/store/commits.py
body: |
  Commits are built with `git fast-import`, which leaves the user's staging area alone and stays fast in a large
  store. GitPython's IndexFile is not used.
checks:
- path: scripts/knowledge_lake/store/commits.py
  contains: '"fast-import"'
  lacks: IndexFile
