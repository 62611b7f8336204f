"""Turning feeds and other text into items, with their entities and topics."""
