"""The two local runners."""

from collections.abc import Callable
from pathlib import Path

from prgate.domain.errors import RefereeError
from prgate.domain.runner import Job
from prgate.referee.conductor import conduct
from prgate.referee.sandbox.build import Sandbox, prepare
from prgate.referee.sandbox.workspace import open_workspace


class WasmRunner:
    """Runs jobs in WebAssembly. `prebuilt` is a folder made by `python -m prgate.referee.sandbox`."""

    def __init__(
        self, cache_dir: Path, progress: Callable[[str], None] | None = None, prebuilt: Path | None = None
    ) -> None:
        self.cache_dir = cache_dir
        self._progress = progress or (lambda _: None)
        self._prebuilt = prebuilt

    def prepare(self) -> Sandbox:
        """Builds whatever part of the sandbox is missing."""
        return prepare(self.cache_dir / "sandbox", self._progress, self._prebuilt)

    def run(self, job: Job) -> object:
        return _run(job, self.prepare())


class NativeRunner:
    """Runs jobs in the user's own interpreter, with its packages. This is no sandbox."""

    def run(self, job: Job) -> object:
        return _run(job, None)


def _run(job: Job, sandbox: Sandbox | None) -> object:
    try:
        with open_workspace(job, sandbox) as workspace:
            return conduct(job, workspace)
    except OSError as error:
        raise RefereeError(f"The referee could not use its temporary folder: {error}") from error
