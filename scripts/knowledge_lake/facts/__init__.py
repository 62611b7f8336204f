"""Facts: their model, their rules, the catalog that serves them, and reading and editing them."""
