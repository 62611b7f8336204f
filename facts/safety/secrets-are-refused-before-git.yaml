id: secrets-are-refused-before-git
topic: safety
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/workspace/committing.py
- scripts/knowledge_lake/workspace/validation.py
body: |
  Each write is scanned for secrets before any git object is made, since an object that was written stays in the
  repository even if no commit uses it.
checks:
- path: scripts/knowledge_lake/workspace/validation.py
  contains: secrets.find(
- path: scripts/knowledge_lake/workspace/committing.py
  contains: secrets.refuse(message)
