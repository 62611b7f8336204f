id: installed-schemas-validate
topic: store
learned_at: '2027-01-01'
confidence: high
paths:
- schemas/**
- scripts/knowledge_lake/store/schemas.py
body: |
  Validation uses the schemas that ship in the package, not a store's schemas/ folder, so a pull request to a store
  cannot loosen them.
checks:
- path: scripts/knowledge_lake/config.py
  contains: '"schema_files"'
- path: pyproject.toml
  key: tool.hatch.build.targets.wheel.force-include.schemas
  equals: knowledge_lake/schema_files
