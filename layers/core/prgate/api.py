"""`prgate.judge`, for programs."""

from dataclasses import replace
from pathlib import Path

from prgate import pipeline
from prgate.domain.config import Config
from prgate.domain.record import Record
from prgate.git import Clone, local_change
from prgate.models import DiskCache, Gateway, Models, cache_folder
from prgate.models.gateway import RETRY_SECONDS
from prgate.pipeline.config_source import local_org_file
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
    org_config: Path | str | None = None,
) -> Record:
    """Judge a local branch as `prgate judge` does, with the models that the environment names.

    `org_config` names an organisation's file, over which `config` or the repository's own is merged.
    Raises `PrgateError` if the change cannot be read. Any later failure is a hold in the record.
    """
    change = local_change(Clone(repository), base, head, title, body)
    if org_config is not None:
        org_file = local_org_file(Path(org_config))
        change = replace(change, org_file=lambda: org_file)
        config = config and pipeline.load_config(config, org_file).require()
    gateway = Gateway(Models.from_env() if model else Models(), DiskCache(), retry_seconds=RETRY_SECONDS)
    return pipeline.judge(change, gateway, WasmRunner(cache_folder()) if referee else None, config=config)
