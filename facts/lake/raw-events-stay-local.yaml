id: raw-events-stay-local
topic: lake
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/events/**
body: |
  Raw events go to a SQLite journal inside the git directory, which is never committed.
checks:
- path: scripts/knowledge_lake/events/opening.py
  contains: '"events.db"'
- path: scripts/knowledge_lake/events/opening.py
  contains: local_dir
