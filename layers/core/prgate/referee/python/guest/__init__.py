"""The code that runs inside the sandbox, beside the judged code. It uses the standard library alone.

An input is a *program*: Python source whose last line is an expression. Because it is text, each version
builds its own objects from it, editing the text mutates and shrinks it, and it can be shown as the witness.
"""

from collections.abc import Callable

NOW = 1_750_000_000  # what the clock always says: 2025-06-15 15:06:40 UTC
STALL_SECONDS = 2  # of CPU for one input or test, since work inside C is not counted
IMPORT_SECONDS = 8

# Tells the host which input starts and how long it may take. False means that time is up.
Heartbeat = Callable[[int, int], bool]
