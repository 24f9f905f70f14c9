"""Runs the old and the new code, and finds the inputs on which they differ."""
