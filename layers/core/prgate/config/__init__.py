"""Loads and checks a repository's config."""
