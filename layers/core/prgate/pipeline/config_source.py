"""Finds the config in force. Every entry point gets its config from `load_config`."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from prgate.config import MAX_CONFIG_BYTES, ConfigProblem, load
from prgate.config.loading import Key
from prgate.config.merging import IgnoredKey, MergedConfig, Origin, keys_set, merge
from prgate.domain.change import Change
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.errors import ConfigError, InputError
from prgate.domain.organisation import ORG_CONFIG_PATH, OrgConfig, OrgFile
from prgate.domain.tree import EXECUTABLE, REGULAR, Tree
from prgate.masking import mask
from prgate.policy.config_checks import config_problems
from prgate.policy.locks import Locks, org_config_problems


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
    org: OrgConfig | None = None
    origins: dict[Key, Origin] = field(default_factory=dict)  # of the keys that a file sets
    ignored: tuple[IgnoredKey, ...] = ()

    def require(self) -> Config:
        """The config. Raises its `ConfigError` if it is broken."""
        if self.config is None:
            raise self.error or ConfigError("the config did not load")
        return self.config

    @property
    def digest(self) -> str | None:
        """Changes whenever one of the files does, whether or not they load."""
        return " ".join(source.digest for source in self.sources) or None

    @property
    def fallback(self) -> Config:
        """Decides while the repository's file is broken, so that breaking it softens no locked deny."""
        return _merged(self.org, Config()).config

    def lock_on(self, key: Key, value: object) -> str | None:
        """The entry of the organisation's `locked` that refuses this value for this key."""
        return Locks(self.org).refusing(key, value) if self.org else None

    def with_flags(self, **flags: object) -> Self:
        """Applies a command's flags, as `overridden` does. Those that a lock refuses join `ignored`."""
        if self.config is None:
            return self
        given, refused = _given(flags), []
        for name, value in list(given.items()):
            if lock := self.lock_on((name,), value):
                del given[name]
                if value != getattr(self.config, name):
                    refused.append(IgnoredKey((name,), value, f"the organisation locks {lock}"))
        return replace(self, config=overridden(self.config, **given), ignored=(*self.ignored, *refused))


def load_config(origin: Tree | Path | Config, org_file: OrgFile | None = None) -> LoadedConfig:
    """Reads the config of a commit (usually the tip of the base branch), or a file that the user named,
    and merges it over the organisation's.

    A broken config is returned as `error`. A failure to read, such as an outage of GitHub, is raised.
    """
    own, data = None, b""
    if isinstance(origin, Path):
        data = _read(origin)
        own = ConfigSource(str(origin), hashlib.sha256(data).hexdigest())
    elif not isinstance(origin, Config) and (entry := origin.entries().get(CONFIG_PATH)):
        own = ConfigSource(CONFIG_PATH, entry.blob)
    above = ConfigSource(org_file.name, f"org:{org_file.digest}") if org_file and org_file.digest else None
    sources, org = tuple(filter(None, (own, above))), None
    try:
        org = org_config_of(org_file)
        if isinstance(origin, Config):
            merged = _merged(org, origin)
            _check(merged.config, ConfigError)
        elif own:
            data = data if isinstance(origin, Path) else _committed(origin, CONFIG_PATH)
            merged = _merged(org, _parse(data, own.name, org))
        else:
            merged = _merged(org, Config())
    except ConfigError as error:
        return LoadedConfig(None, sources, error, org)
    return LoadedConfig(merged.config, sources, None, org, dict(merged.origins), merged.ignored)


def parse_config(data: bytes, name: str = CONFIG_PATH) -> Config:
    """Checks the bytes of a config file. Raises `ConfigError`, which names the line and the key."""
    return _parse(data, name, None)


def parse_over(data: bytes, name: str, org_file: OrgFile | None) -> LoadedConfig:
    """The config in force if the repository's file held these bytes. Raises `ConfigError`."""
    org = org_config_of(org_file)
    merged = _merged(org, _parse(data, name, org))
    return LoadedConfig(merged.config, (), None, org, dict(merged.origins), merged.ignored)


def parse_org_config(data: bytes, name: str = ORG_CONFIG_PATH) -> OrgConfig:
    """Checks the bytes of an organisation's file, which must be a whole config by itself."""
    return load(data, name, org_config_problems, mask, OrgConfig)


def org_config_of(file: OrgFile | None) -> OrgConfig | None:
    """None if there is no file. Raises `ConfigError`, which never quotes a private file."""
    if file and file.problem:
        raise ConfigError(f"{file.name} {file.problem}")
    if file is None or file.data is None:
        return None
    try:
        return parse_org_config(file.data, file.name)
    except ConfigError:
        if not file.private:
            raise
    raise ConfigError(f"{file.name} has an error, which `prgate config show` shows to whoever can read it")


def local_org_file(path: Path) -> OrgFile:
    data = _read(path)
    return OrgFile(str(path), hashlib.sha256(data).hexdigest(), data)


def head_config_error(change: Change) -> str | None:
    """What would be wrong with the config once this change is merged."""
    names = {name for file in change.files for name in file.names}
    try:
        if any(name.partition("/")[0] == ORG_CONFIG_PATH for name in names):
            _check_org_file_at_head(change)
        elif CONFIG_PATH in names:
            loaded = load_config(change.head, org_file := change.org_file())
            if loaded.org or not org_file.digest:  # otherwise the error is the organisation's
                loaded.require()
    except ConfigError as error:
        return str(error)
    return None


def overridden(config: Config, **settings: object) -> Config:
    """The config with a command's flags applied. A flag that is None or False was not given."""
    config = config.model_copy(update=_given(settings))
    _check(config, InputError)
    return config


def _given(flags: dict[str, object]) -> dict[str, Any]:
    return {key: value for key, value in flags.items() if value is not None and value is not False}


def _check(config: Config, kind: type[InputError]) -> None:
    for problem in config_problems(config):
        raise kind(f"{'.'.join(problem.key)} {problem.message}")


def _check_org_file_at_head(change: Change) -> None:
    entries, file = change.head.entries(), None
    if ORG_CONFIG_PATH in entries:
        file = OrgFile(digest=entries[ORG_CONFIG_PATH].blob, data=_committed(change.head, ORG_CONFIG_PATH))
    elif any(path.startswith(f"{ORG_CONFIG_PATH}/") for path in entries):
        raise ConfigError(f"{ORG_CONFIG_PATH} must be a plain file, not a folder")
    elif change.org_file().required:
        raise ConfigError(f"{ORG_CONFIG_PATH} would be absent, and it is required")
    load_config(change.head, file).require()


def _merged(org: OrgConfig | None, own: Config) -> MergedConfig:
    if org is None:
        return MergedConfig(own, dict.fromkeys(keys_set(own), "repository"))
    return merge(org, own, Locks(org).refusing)


def _parse(data: bytes, name: str, org: OrgConfig | None) -> Config:
    """The repository's own keys. They are checked as merged, since they may name the organisation's."""

    def problems(own: Config) -> Iterator[ConfigProblem]:
        for problem in config_problems(_merged(org, own).config):
            alone = org is None or problem in config_problems(own)
            yield problem if alone else problem._replace(message=f"{problem.message}, with {ORG_CONFIG_PATH}")

    return load(data, name, problems, mask, Config)


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_CONFIG_BYTES + 1)


def _committed(tree: Tree, path: str) -> bytes:
    entry = tree.entries()[path]
    if entry.mode not in (REGULAR, EXECUTABLE):
        raise ConfigError(f"{path} must be a plain file, not a link")
    data = tree.read([path]).get(path) if entry.size <= MAX_CONFIG_BYTES else None
    if data is None:
        raise ConfigError(f"{path} is larger than the limit of {MAX_CONFIG_BYTES >> 10} KB")
    return data
