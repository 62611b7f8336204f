"""Moved to preferences.py."""

from knowledge_lake.lake.preferences import in_force, unblocked

__all__ = ["in_force", "unblocked"]
