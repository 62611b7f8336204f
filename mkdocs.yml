# `make site` builds this manual beside the repository's facts. The theme is in scripts/knowledge_lake/site/theme/.
site_name: Knowledge Lake
site_description: Memory for AI agents that a team can trust, because it is a git repository.
docs_dir: site
site_dir: build/mkdocs  # Or a stray `mkdocs build` would write over site/.
nav:
  - Manual:
      - index.md
      - start.md
      - Facts:
          - facts.md
          - import.md
          - search.md
          - similar.md
          - review.md
          - pull-requests.md
          - forges.md
          - checks.md
          - teams.md
      - Context:
          - agents.md
          - delivery.md
          - bundles.md
          - lake.md
          - events.md
          - poster.md
      - Other ways in:
          - site.md
          - server.md
          - python.md
      - Reference:
          - cli.md
          - schemas.md
          - limits.md
          - benchmarks.md
          - design.md
