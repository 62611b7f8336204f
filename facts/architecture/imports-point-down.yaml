id: imports-point-down
topic: architecture
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/**
body: |
  Imports point down only: cli, the other ways in, the features, workspace, then store. No module is in an import
  cycle, even through an import inside a function, so move shared code down a layer rather than import upward.
checks:
- path: pyproject.toml
  key: tool.importlinter.contracts.0.type
  equals: layers
- path: pyproject.toml
  key: tool.importlinter.contracts.0.layers.0
  equals: cli
- path: tests/project/test_layout.py
  contains: def test_no_module_is_in_an_import_cycle
- path: Makefile
  contains: lint-imports
