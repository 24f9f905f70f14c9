"""A record as people and tools read it."""
