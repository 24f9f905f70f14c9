"""Reads the syntax of a change: what changed, how to reach it, and which values it accepts."""
