"""The user's own config file with the page's settings written into it, for them to paste back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from prgate.config import MAX_CONFIG_BYTES
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.errors import InputError
from prgate.domain.evidence import Evidence
from prgate.domain.tree import Tree
from prgate.pipeline import load_config, parse_config
from prgate.policy import is_calibrated
from prgate.ui.toml_edit import with_value
from prgate.ui.tuning import label_of, tune


@dataclass(frozen=True, slots=True)
class ConfigFile:
    name: str = CONFIG_PATH
    text: str = ""  # not masked, since the user pastes it over the original
    config: Config | None = field(default_factory=Config)
    error: str | None = None  # why `config` is None


@dataclass(frozen=True, slots=True)
class EditedFile:
    name: str
    text: str | None  # None if the settings cannot be written into it
    notes: tuple[str, ...] = ()


def read_config_file(origin: Tree | Path, name: str = CONFIG_PATH) -> ConfigFile:
    try:
        config = load_config(origin).require()
        if isinstance(origin, Path):
            with origin.open("rb") as file:
                data = file.read(MAX_CONFIG_BYTES)
        else:
            data = origin.read([CONFIG_PATH])[CONFIG_PATH] if CONFIG_PATH in origin.entries() else b""
    except (InputError, OSError) as error:
        return ConfigFile(name, config=None, error=str(error))
    return ConfigFile(name, data.decode("utf-8-sig"), config)


def edited(file: ConfigFile, evidence: Evidence, settings: Mapping[str, str]) -> EditedFile:
    if file.config is None:
        return EditedFile(file.name, None, (f"Mend the file first: {file.error}.",))
    tuned = tune(evidence, file.config, settings)
    text = file.text
    try:
        for path, value in tuned.edits.items():
            text = with_value(text, path, value)
        parse_config(text.encode(), file.name)
    except InputError as error:
        return EditedFile(file.name, None, (f"{error}.",))
    notes = [f"“{label_of(name)}” is left out of the file. {why}" for name, why in tuned.problems.items()]
    if is_calibrated(evidence, file.config) and not is_calibrated(evidence, tuned.config):
        notes.append("Its [calibration] was fitted under another profile, so it no longer applies.")
    return EditedFile(file.name, text, tuple(notes))
