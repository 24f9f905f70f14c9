"""Runs the old and the new code, and shows an input on which they differ."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from prgate.referee.driver import examine
    from prgate.referee.python.trials import Call, Trial, try_calls
    from prgate.referee.runners import NativeRunner, WasmRunner

__all__ = ["Call", "NativeRunner", "Trial", "WasmRunner", "examine", "try_calls"]

# Lazy, since the referee function has no pydantic and the worker no wasmtime.
_HOMES = {"examine": "driver", "NativeRunner": "runners", "WasmRunner": "runners"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'python.trials')}"), name)
