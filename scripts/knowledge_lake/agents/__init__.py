"""Coding agents: their hooks, setting them up, and what they were given."""
