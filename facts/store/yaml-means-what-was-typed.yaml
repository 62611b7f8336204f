id: yaml-means-what-was-typed
topic: store
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/store/yaml_reader.py
- scripts/knowledge_lake/store/documents.py
body: |
  A store's YAML is read as text and typed by its schema, because stock loading turns NO into false and 12:30 into
  750. Use store/documents.py, not yaml.safe_load.
checks:
- path: scripts/knowledge_lake/store/yaml_reader.py
  contains: CBaseLoader
  lacks: safe_load
- path: scripts/knowledge_lake/store/documents.py
  contains: schemas.conform(
