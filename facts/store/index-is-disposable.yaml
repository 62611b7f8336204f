id: index-is-disposable
topic: store
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/store/index.py
- scripts/knowledge_lake/facts/tables.py
- scripts/knowledge_lake/facts/cues.py
- scripts/knowledge_lake/search/postings.py
body: |
  The index is a SQLite file in the git directory that can be deleted at any time. It has no migrations: a change to
  its tables needs a new file name in workspace/workspace.py.
checks:
- path: scripts/knowledge_lake/store/repository.py
  contains: self.git_dir / "knowledge"
- path: scripts/knowledge_lake/workspace/workspace.py
  contains: '"catalog-'
- path: scripts/knowledge_lake/store/index.py
  lacks: ALTER TABLE
