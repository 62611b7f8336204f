id: tokenizers-stays-below-1
topic: build
learned_at: '2027-01-01'
confidence: high
paths:
- /pyproject.toml
- /requirements.lock
body: |
  tokenizers is held below 1.0, which has another API and which transformers, in the judge extra, does not accept.
checks:
- path: pyproject.toml
  key: project.dependencies
  contains: tokenizers>=0.21,<1
