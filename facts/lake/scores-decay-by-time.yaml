id: scores-decay-by-time
topic: lake
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/decay.py
- scripts/knowledge_lake/lake/scores.py
- scripts/knowledge_lake/lake/snapshots.py
body: |
  By default a lake score is multiplied by 0.9 a day and archived below 0.1. Decay depends on the time that has
  passed, not on how often a job ran.
checks:
- path: schemas/settings.lake.schema.json
  key: properties.decay.default
  equals: '0.9'
- path: schemas/settings.lake.schema.json
  key: properties.archive_below.default
  equals: '0.1'
- path: scripts/knowledge_lake/decay.py
  contains: factor **
