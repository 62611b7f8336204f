"""Drift: code that a text named when it was last verified, and that is gone or changed."""
