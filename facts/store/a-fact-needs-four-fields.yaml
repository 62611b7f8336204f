id: a-fact-needs-four-fields
topic: store
learned_at: '2027-01-01'
confidence: high
paths:
- schemas/fact.schema.json
- scripts/knowledge_lake/facts/model.py
body: |
  A fact's file needs only id, topic, learned_at and body. An unknown field is refused; fields of your own go under
  `extra`.
checks:
- path: schemas/fact.schema.json
  key: required
  equals:
  - id
  - topic
  - learned_at
  - body
- path: schemas/fact.schema.json
  key: additionalProperties
  equals: 'false'
- path: schemas/fact.schema.json
  key: properties.extra
