id: lint-runs-these-checks
topic: build
learned_at: '2027-01-01'
confidence: high
paths:
- facts/**
- /Makefile
body: |
  `make lint` runs `knowledge sweep --check`, so a change that refutes a fact in facts/ fails until that fact is
  edited or invalidated with it.
checks:
- path: Makefile
  contains: knowledge sweep --check
