"""`--org-config`, and how a command combines it with `--config` and its other flags."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from prgate.cli.options import progress
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError
from prgate.domain.organisation import OrgFile
from prgate.pipeline.config_source import LoadedConfig, load_config, local_org_file, org_config_of

OrgConfigFile = Annotated[
    Path | None,
    typer.Option("--org-config", metavar="FILE", help="Merge the config over this organisation's config."),
]


def org_file_from(path: Path | None) -> OrgFile | None:
    """Raises `ConfigError` if the file is broken, as a broken `--config` does."""
    file = local_org_file(path) if path else None
    org_config_of(file)
    return file


def under(change: Change, org_file: OrgFile | None) -> Change:
    """The change with this file in place of its owner's."""
    return replace(change, org_file=lambda: org_file) if org_file else change


def config_for(change: Change, config_file: Path | None, **flags: object) -> Config | None:
    """The config in force, with the flags applied. None leaves an error to the pipeline, where it holds."""
    try:
        loaded = load_config(config_file or change.tip, change.org_file())
    except PrgateError:
        if config_file:
            raise
        return None
    loaded = loaded.with_flags(**flags)
    for each in loaded.ignored:
        if each.key[0] in flags and flags[each.key[0]] == each.value:
            progress(f"warning: --{each.key[0].replace('_', '-')} is ignored, since {each.why}")
    return loaded.require() if config_file else loaded.config


def warn_of_ignored(loaded: LoadedConfig) -> None:
    for each in loaded.ignored:
        progress(f"warning: {'.'.join(each.key)} is ignored, since {each.why}")
