"""Proposals: offering a change, delivering it, and deciding on it."""
