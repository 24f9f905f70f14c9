"""Merges a repository's config over its organisation's, one key at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from prgate.config.loading import Key
from prgate.domain.config import Config, ProfileConfig, QuestionConfig, RuleConfig
from prgate.domain.frozen import ConfigTable
from prgate.domain.globs import SEPARATOR

Origin = Literal["default", "organisation", "locked", "repository", "organisation and repository"]
# Gives the entry of `locked` that keeps a repository from setting this key to this value, if there is one.
LockOn = Callable[[Key, Any], str | None]

NAMED_TABLES: dict[str, type[ConfigTable]] = {
    "profiles": ProfileConfig,
    "questions": QuestionConfig,
    "rules": RuleConfig,
}
# A fit is not among these, since its numbers only make sense together.
PLAIN_TABLES = ("approve", "referee", "reviewer", "tests")
ADDED_UP = (("sensitive_paths",), ("exclude",))
_THRESHOLDS = ("approve_at", "deny_at")


@dataclass(frozen=True, slots=True)
class IgnoredKey:
    """A key of the repository's that is not in force."""

    key: Key
    value: Any
    why: str


@dataclass(frozen=True, slots=True)
class MergedConfig:
    config: Config
    origins: Mapping[Key, Origin]  # of the keys that a file sets
    ignored: tuple[IgnoredKey, ...] = ()


def merge(org: Config, own: Config, lock_on: LockOn) -> MergedConfig:
    """The repository's keys win unless a lock refuses them, and the lists of protected paths add up."""
    taken, ignored = {}, []
    for key, value in keys_set(own).items():
        if (lock := lock_on(key, value)) is None:
            taken[key] = value
        elif value != value_at(org, key):
            ignored.append(IgnoredKey(key, value, f"the organisation locks {lock}"))
    inherited = {key: value for key, value in keys_set(org).items() if not _is_replaced(key, taken)}
    origins: dict[Key, Origin] = dict.fromkeys(inherited, "organisation")
    origins.update(dict.fromkeys(taken, "repository"))
    for key in ADDED_UP:
        if inherited.get(key) and key in taken:
            origins[key] = "organisation and repository" if taken[key] else "organisation"
            taken[key] = _added_up(inherited[key], taken[key])
    # The first profile whose paths match is picked, so the repository's own profiles come first.
    first = {
        key: value for key, value in taken.items() if key[0] == "profiles" and key[1] not in org.profiles
    }
    return MergedConfig(_built(first | inherited | taken), origins, tuple(ignored))


def keys_set(config: Config) -> dict[Key, Any]:
    """The keys that its file sets, with their values."""
    return {key: value for key, value, is_set in _walk(config) if is_set and value is not None}


def all_keys(config: Config) -> dict[Key, Any]:
    """Those that are left at their defaults too."""
    return {key: value for key, value, _ in _walk(config)}


def value_at(config: Config, key: Key) -> Any:
    value = getattr(config, key[0])
    if key[0] in NAMED_TABLES:
        value = value.get(key[1]) or NAMED_TABLES[key[0]]()
    return getattr(value, key[-1]) if key[1:] else value


def _walk(config: Config) -> Iterator[tuple[Key, Any, bool]]:
    def keys_of(table: ConfigTable, *at: str) -> Iterator[tuple[Key, Any, bool]]:
        return (((*at, name), value, name in table.model_fields_set) for name, value in table)

    for name in Config.model_fields:
        value = getattr(config, name)
        if name in NAMED_TABLES:
            yield from (each for entry, table in value.items() for each in keys_of(table, name, entry))
        elif name in PLAIN_TABLES:
            yield from keys_of(value, name)
        else:
            yield (name,), value, name in config.model_fields_set


def _is_replaced(key: Key, own: Mapping[Key, Any]) -> bool:
    """Whether this key of the organisation's would overrule, or mix badly with, another that `own` sets."""
    match key:
        case ("calibration",):  # it takes the place of every threshold
            return any(each[0] != "questions" and each[-1] in _THRESHOLDS for each in own)
        case ("profiles", _, name):
            return name in _THRESHOLDS and (name,) in own
        case ("questions", name, "type" | "sees" | "bad" | "criteria"):
            return ("questions", name, "instructions") in own
    return False


def _added_up(org: tuple[str, ...], own: tuple[str, ...]) -> tuple[str, ...]:
    """Patterns that match all that either list matches, and nothing else."""
    if own and any(glob.startswith("!") for glob in (*org, *own)):
        return (*org, SEPARATOR, *own)
    return (*org, *(glob for glob in own if glob not in org))


def _built(values: Mapping[Key, Any]) -> Config:
    root: dict[str, Any] = {}
    for key, value in values.items():
        table = root
        for name in key[:-1]:
            table = table.setdefault(name, {})
        table[key[-1]] = value
    return Config.model_validate(root)
