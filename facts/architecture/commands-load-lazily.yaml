id: commands-load-lazily
topic: architecture
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/cli/**
body: |
  A command's module is imported only when that command runs. A new command must be named in SECTIONS in
  cli/__init__.py.
checks:
- path: scripts/knowledge_lake/cli/__init__.py
  contains: SECTIONS = {
- path: scripts/knowledge_lake/cli/__init__.py
  contains: import_module(
