id: clock-can-be-set
topic: architecture
learned_at: '2027-01-01'
confidence: high
paths:
- tests/**
body: |
  KNOWLEDGE_NOW sets the clock, and the test suite fixes it for every test, so no test needs to sleep or patch time to
  age a fact.
checks:
- path: scripts/knowledge_lake/config.py
  contains: os.environ.get("KNOWLEDGE_NOW")
- path: tests/conftest.py
  contains: setenv("KNOWLEDGE_NOW"
