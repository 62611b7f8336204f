id: checks-run-no-commands
topic: safety
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/checks/**
- scripts/knowledge_lake/facts/checks/**
- schemas/check.schema.json
body: |
  A fact's checks are declarative: they read a file or a page, and cannot run a command. By default they reach no
  other repository and no host.
checks:
- path: schemas/check.schema.json
  key: properties
  equals:
  - repo
  - path
  - url
  - key
  - equals
  - contains
  - lacks
  - line
- path: schemas/settings.checks.schema.json
  key: properties.hosts.default
  equals: []
- path: schemas/settings.checks.schema.json
  key: properties.repos.default
  equals: []
