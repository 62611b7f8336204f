id: hook-always-exits-0
topic: agents
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/agents/hooks/**
body: |
  knowledge-hook exits 0 whatever happens, because exit status 2 would erase the user's prompt in Claude Code. It
  therefore uses neither click nor argparse.
checks:
- path: scripts/knowledge_lake/agents/hooks/__init__.py
  contains: os._exit(0)
  lacks: import click
- path: scripts/knowledge_lake/agents/hooks/__init__.py
  lacks: import argparse
