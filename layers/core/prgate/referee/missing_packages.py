"""Why third-party packages are missing from a job, and whether that is an error or only a limit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from prgate.domain.errors import RefereeError

OFFLINE = "fetching is switched off"
OUT_OF_TIME = "the time for fetching ran out"

_NEEDED = re.compile(r"needs the module ((?:@[\w.-]+/)?[\w:.-]+)")
# Reasons that name no module, and that a missing package can cause, as when the tests cannot run without it.
_INDIRECT = re.compile(r"which fails here|cannot be set up|fails to import|as it is imported|input .*reached")


@dataclass(frozen=True, slots=True)
class FetchFailure:
    """A package that should have been fetched and was not. `transient` if another try may work."""

    message: str
    transient: bool


@dataclass(frozen=True, slots=True)
class MissingPackages:
    """Both are keyed by the name that code imports. Each failure also has a reason."""

    reasons: Mapping[str, str] = field(default_factory=dict)
    failures: Mapping[str, FetchFailure] = field(default_factory=dict)

    def explain(self, reason: str) -> str:
        """Adds why the module that a function needs is missing."""
        name = self._named_in(reason)
        return f"{reason}: {self.reasons[name]}" if name else reason

    def error_behind(self, reason: str) -> RefereeError | None:
        """The failed fetch that may be why a function was not run."""
        if name := self._named_in(reason):
            suspects = [self.failures[name]] if name in self.failures else []
        elif needed := _NEEDED.search(reason):  # a package's module can have another name than the package
            suspects = [] if needed[1].startswith("node:") else list(self.failures.values())
        else:
            suspects = list(self.failures.values()) if _INDIRECT.search(reason) else []
        if not suspects:
            return None
        failure = max(suspects, key=lambda suspect: suspect.transient)
        advice = (
            ""
            if failure.message.endswith(OUT_OF_TIME)
            else ". To go without, set `referee.fetch_packages = false`"
        )
        return RefereeError(failure.message + advice, transient=failure.transient)

    def _named_in(self, reason: str) -> str:
        needed = _NEEDED.search(reason)
        names = (needed[1], needed[1].partition(".")[0]) if needed else ()
        return next((name for name in names if name in self.reasons), "")
