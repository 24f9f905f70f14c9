"""The one road to any model."""

from prgate.providers.budget import RunBudget
from prgate.providers.disk_cache import DiskCache, cache_folder
from prgate.providers.gateway import Gateway, Reply, Session
from prgate.providers.settings import Endpoint, Models
from prgate.providers.system_one import ask, request_body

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
    "request_body",
]
