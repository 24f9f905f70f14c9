"""The one road to any model."""

from prgate.models.budget import RunBudget
from prgate.models.disk_cache import DiskCache, cache_folder
from prgate.models.gateway import Gateway, Reply, Session
from prgate.models.settings import Endpoint, Models
from prgate.models.system_one import ask, request_body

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
