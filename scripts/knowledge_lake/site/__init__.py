"""A store's static site: its pages, charts and exports, and the builder that themes them."""
