id: checked-out-trunk-is-fast-forwarded
topic: store
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/store/commits.py
- scripts/knowledge_lake/workspace/landing.py
body: |
  A trunk that is checked out is advanced with `merge --ff-only` in that worktree. Moving only the ref would let the
  user's next `git commit -a` delete the new fact.
checks:
- path: scripts/knowledge_lake/store/commits.py
  contains: '"--ff-only"'
- path: scripts/knowledge_lake/store/commits.py
  contains: '"--no-autostash"'
