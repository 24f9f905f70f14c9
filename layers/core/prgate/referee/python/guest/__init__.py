"""Runs beside the judged code, on the standard library alone. The host believes nothing that it says.

An input is a *program*: Python source whose last line is an expression. Being text, it gives each version
objects of its own, can be mutated and shrunk by splicing, and is its own witness.
"""

from collections.abc import Callable

NOW = 1_750_000_000  # what the clock always says: 2025-06-15 15:06:40 UTC
STALL_SECONDS = 2  # of CPU for one input or test, since work inside C is not counted

# Tells the host which input starts and how long it may take. False means that time is up.
Heartbeat = Callable[[int, int], bool]
