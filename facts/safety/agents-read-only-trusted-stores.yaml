id: agents-read-only-trusted-stores
topic: safety
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/agents/hooks/run.py
- scripts/knowledge_lake/mcp/connection.py
- scripts/knowledge_lake/store/locate.py
body: |
  Hooks and the MCP server read only a store that the user registered or named. Otherwise cloning a stranger's
  repository would feed its facts to the agent.
checks:
- path: scripts/knowledge_lake/agents/hooks/run.py
  contains: trusted=True
- path: scripts/knowledge_lake/mcp/connection.py
  contains: trusted=True
