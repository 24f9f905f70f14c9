"""Frozen types and the seams between the parts. Nothing here does I/O."""
