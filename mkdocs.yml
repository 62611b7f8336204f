# `make site` builds this manual beside the repository's facts. The theme is in scripts/knowledge_lake/site/theme/.
site_name: Knowledge Lake
site_description: Memory for AI agents that a team can trust, because it is a git repository.
docs_dir: site
site_dir: build/mkdocs  # Or a stray `mkdocs build` would write over site/.
nav:
  - Manual:
      - index.md
      - Start:
          - start.md
          - glossary.md
      - Guides:
          - import.md
          - facts.md
          - agents.md
          - delivery.md
          - search.md
          - review.md
          - similar.md
          - forges.md
          - checks.md
          - pull-requests.md
          - teams.md
          - bundles.md
          - site.md
          - lake.md
          - poster.md
          - events.md
          - server.md
      - Reference:
          - cli.md
          - schemas.md
          - python.md
          - limits.md
      - Reasons:
          - benchmarks.md
          - design.md
