"""The topics of items: grouping items, naming each group, and keeping its id while its name changes."""
