"""Finding and running Jinja templates, within limits."""
