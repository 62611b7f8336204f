"""Exchanging a store's branches with its remote."""
