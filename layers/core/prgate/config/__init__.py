"""Loads and checks a repository's config."""

from prgate.config.loading import MAX_CONFIG_BYTES, load
from prgate.config.problems import Problem, nearest

__all__ = ["MAX_CONFIG_BYTES", "Problem", "load", "nearest"]
