"""Judges a repository's past pull requests, fits thresholds to them, and reports how well those hold."""
