"""Calls to models: a gateway for caching, budgets and retries, and a backend for each wire format."""

from prgate.domain.cache_folder import cache_folder
from prgate.models.answers import ask
from prgate.models.backend import Endpoint
from prgate.models.budget import RunBudget
from prgate.models.disk_cache import DiskCache
from prgate.models.gateway import Gateway, Reply, Session
from prgate.models.settings import Models

__all__ = [
    "DiskCache",
    "Endpoint",
    "Gateway",
    "Models",
    "Reply",
    "RunBudget",
    "Session",
    "ask",
    "cache_folder",
]
