"""Finds the config in force. Every entry point gets its config from `load_config`."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from prgate.config import MAX_CONFIG_BYTES, load
from prgate.domain.change import Change
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.errors import ConfigError, InputError
from prgate.domain.tree import EXECUTABLE, REGULAR, Entry, Tree
from prgate.masking import mask
from prgate.policy.config_checks import config_problems


@dataclass(frozen=True, slots=True)
class ConfigSource:
    """A file that the config was read from."""

    name: str
    digest: str  # changes whenever the file does; git's blob id for a committed file


@dataclass(frozen=True, slots=True)
class LoadedConfig:
    """Holds either a config or the error that kept it from loading."""

    config: Config | None
    sources: tuple[ConfigSource, ...] = ()  # empty when there is no file, and the defaults apply
    error: ConfigError | None = None

    def require(self) -> Config:
        """The config. Raises its `ConfigError` if it is broken."""
        if self.config is None:
            raise self.error or ConfigError("the config did not load")
        return self.config

    @property
    def digest(self) -> str | None:
        """Changes whenever one of the files does, whether or not they load."""
        return " ".join(source.digest for source in self.sources) or None


def load_config(origin: Tree | Path) -> LoadedConfig:
    """Reads the config of a commit (usually the tip of the base branch), or a file that the user named.

    A broken config is returned as `error`. A failure to read, such as an outage of GitHub, is raised.
    """
    if isinstance(origin, Path):
        with origin.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        source = ConfigSource(str(origin), hashlib.sha256(data).hexdigest())
    elif entry := origin.entries().get(CONFIG_PATH):
        source = ConfigSource(CONFIG_PATH, entry.blob)
    else:
        return LoadedConfig(Config())
    try:
        if not isinstance(origin, Path):
            data = _committed(origin, origin.entries()[CONFIG_PATH])
        return LoadedConfig(parse_config(data, source.name), (source,))
    except ConfigError as error:
        return LoadedConfig(None, (source,), error)


def _committed(tree: Tree, entry: Entry) -> bytes:
    if entry.mode not in (REGULAR, EXECUTABLE):
        raise ConfigError(f"{CONFIG_PATH} must be a plain file, not a link")
    data = tree.read([CONFIG_PATH]).get(CONFIG_PATH) if entry.size <= MAX_CONFIG_BYTES else None
    if data is None:
        raise ConfigError(f"{CONFIG_PATH} is larger than the limit of {MAX_CONFIG_BYTES >> 10} KB")
    return data


def parse_config(data: bytes, name: str = CONFIG_PATH) -> Config:
    """Checks the bytes of a config file. Raises `ConfigError`, which names the line and the key."""
    return load(data, name, config_problems, mask)


def head_config_error(change: Change) -> str | None:
    """What would be wrong with the config once this change is merged."""
    touched = any(file.path == CONFIG_PATH for file in change.files)
    error = load_config(change.head).error if touched else None
    return str(error) if error else None


def overridden(config: Config, **settings: object) -> Config:
    """The config with a command's flags applied. A flag that is None or False was not given."""
    given = {key: value for key, value in settings.items() if value is not None and value is not False}
    config = config.model_copy(update=given)
    for problem in config_problems(config):
        raise InputError(f"{'.'.join(problem.key)} {problem.message}")
    return config
