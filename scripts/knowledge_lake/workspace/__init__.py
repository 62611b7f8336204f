"""One open store: the commit that it serves, its layers, reading it and committing to it."""
