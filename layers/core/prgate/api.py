"""`prgate.judge`, for programs."""

from pathlib import Path

from prgate import pipeline
from prgate.domain.config import Config
from prgate.domain.record import Record
from prgate.git import Clone, local_change
from prgate.models import DiskCache, Gateway, Models, cache_folder
from prgate.models.gateway import RETRY_SECONDS
from prgate.referee import WasmRunner


def judge(
    repository: Path | str = ".",
    *,
    base: str | None = None,
    head: str = "HEAD",
    title: str | None = None,
    body: str | None = None,
    config: Config | None = None,
    model: bool = True,
    referee: bool = True,
) -> Record:
    """Judge a local branch as `prgate judge` does, with the models that the environment names.

    Raises `PrgateError` if the change cannot be read. Any later failure is a hold in the record.
    """
    change = local_change(Clone(repository), base, head, title, body)
    gateway = Gateway(Models.from_env() if model else Models(), DiskCache(), retry_seconds=RETRY_SECONDS)
    return pipeline.judge(change, gateway, WasmRunner(cache_folder()) if referee else None, config=config)
