"""Runs the old and the new code, and shows an input on which they differ."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prgate.referee.examination import examine
    from prgate.referee.runners import NativeRunner, WasmRunner
    from prgate.referee.trials import Call, Trial, try_calls

__all__ = ["Call", "NativeRunner", "Trial", "WasmRunner", "examine", "try_calls"]

# Lazy, since the referee function has no pydantic and the worker no wasmtime.
_HOMES = {"examine": "examination", "NativeRunner": "runners", "WasmRunner": "runners"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'trials')}"), name)
