"""Setting an agent up to use a store."""
