"""The names in an item: found by their spelling or by a model, and joined to the people whose surnames they are."""
