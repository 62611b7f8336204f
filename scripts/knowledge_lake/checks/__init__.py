"""Keeping a store true: validating it, sweeping its facts, gathering new ones, and naming their owners."""
