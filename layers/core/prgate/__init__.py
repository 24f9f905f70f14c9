"""prgate: approve, deny or needs-human for a pull request.

The names in `__all__` are the public API. Every module is internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prgate.domain.version import __version__ as __version__

if TYPE_CHECKING:
    from prgate.api import judge
    from prgate.domain.config import Config
    from prgate.domain.errors import PrgateError
    from prgate.domain.record import Record
    from prgate.pipeline import parse_config
    from prgate.policy import decide

__all__ = ["Config", "PrgateError", "Record", "decide", "judge", "parse_config"]

# Lazy, since the webhook function imports this package and must not pay for pydantic or httpx.
_HOMES = {
    "Config": "domain.config",
    "PrgateError": "domain.errors",
    "Record": "domain.record",
    "decide": "policy",
    "judge": "api",
    "parse_config": "pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
