id: recall-loads-no-model
topic: agents
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/search/**
- scripts/knowledge_lake/facts/meaning.py
body: |
  `recall` runs on every prompt, so it loads no model. Meaning is added to the index beforehand by a background
  process, and until then ranking is lexical.
checks:
- path: scripts/knowledge_lake/facts/reading.py
  contains: meaning.learn_later(
- path: scripts/knowledge_lake/facts/meaning.py
  contains: in_background(
- path: scripts/knowledge_lake/search/index.py
  lacks: import onnxruntime
