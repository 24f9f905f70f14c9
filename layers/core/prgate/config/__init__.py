"""Loads and checks a repository's config."""

from prgate.config.loading import MAX_CONFIG_BYTES, ConfigProblem, load, nearest

__all__ = ["MAX_CONFIG_BYTES", "ConfigProblem", "load", "nearest"]
