id: one-exception-family
topic: architecture
learned_at: '2027-01-01'
confidence: high
paths:
- scripts/knowledge_lake/errors.py
- scripts/knowledge_lake/cli/plumbing.py
body: |
  Operations raise KnowledgeError or a subclass, which the command line turns into a message and exit status 1 in one
  place. A fault in a file is a Problem with its path, line, cause and mend.
checks:
- path: scripts/knowledge_lake/errors.py
  contains: class Invalid(KnowledgeError)
- path: scripts/knowledge_lake/errors.py
  line: 'mend: str'
- path: scripts/knowledge_lake/cli/plumbing.py
  contains: KnowledgeError
