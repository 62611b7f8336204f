# yaml-language-server: $schema=schemas/settings.schema.json
format: 2
name: knowledge-lake
trunk: main
# `make lint` runs every check on each change, so a fact here ages more slowly than one that nothing tests.
stale_after_days: 365
