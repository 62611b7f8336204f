"""Moved to preferences.py."""

from knowledge_lake.lake.preferences import BoostsAndBlocks

__all__ = ["BoostsAndBlocks"]
