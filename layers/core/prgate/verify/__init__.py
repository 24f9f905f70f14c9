"""Runs a project's own tests across a change, with no sandbox. Nothing calls it unless the user asks."""

from prgate.verify.checkout import recover
from prgate.verify.driver import verify

__all__ = ["recover", "verify"]
