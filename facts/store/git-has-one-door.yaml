id: git-has-one-door
topic: store
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/store/git.py
body: |
  store/git.py runs git, and clears inherited variables such as GIT_DIR and GIT_INDEX_FILE first. Inside a git hook
  they would point at someone else's repository.
checks:
- path: scripts/knowledge_lake/store/git.py
  contains: '"GIT_INDEX_FILE"'
- path: scripts/knowledge_lake/store/git.py
  contains: not in _INHERITED
