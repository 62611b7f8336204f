id: sentence-model
topic: agents
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/search/model.py
- scripts/knowledge_lake/search/encoder.py
body: |
  The sentence model is all-MiniLM-L6-v2, quantised and run with onnxruntime. torch is needed only by the judge extra.
checks:
- path: scripts/knowledge_lake/search/model.py
  contains: all-MiniLM-L6-v2
- path: scripts/knowledge_lake/search/model.py
  contains: model_quantized.onnx
- path: pyproject.toml
  key: project.dependencies
  contains: onnxruntime
  lacks: torch
- path: pyproject.toml
  key: project.optional-dependencies.judge
  contains: torch
