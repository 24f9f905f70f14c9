"""The config in force as a list of its keys, with where each value came from."""

from typing import Any

from pydantic_core import to_jsonable_python

from prgate.config.loading import Key
from prgate.config.merging import NAMED_TABLES, Origin, all_keys, value_at
from prgate.domain.config import Config
from prgate.domain.frozen import Frozen
from prgate.pipeline.config_source import LoadedConfig
from prgate.policy.locks import Locks


class ListedKey(Frozen):
    key: str
    value: Any
    source: Origin


class IgnoredSetting(Frozen):
    key: str
    value: Any
    why: str


class ConfigListing(Frozen):
    """What `prgate config show --json` prints."""

    files: tuple[str, ...]
    locked: tuple[str, ...]
    keys: tuple[ListedKey, ...]
    ignored: tuple[IgnoredSetting, ...]
    config: Config


def listing_of(loaded: LoadedConfig) -> ConfigListing:
    config, org = loaded.require(), loaded.org
    locks, locked = (Locks(org), org.locked) if org else (None, ())
    values = all_keys(config)
    for table, *rest in (name.split(".") for name in locked):
        if table in NAMED_TABLES and rest:  # such a table is listed even if no file sets any of its keys
            keys = ((table, rest[0], name) for name in rest[1:] or NAMED_TABLES[table].model_fields)
            values |= {key: value_at(config, key) for key in keys}
    refused = {each.key for each in loaded.ignored}

    def source_of(key: Key) -> Origin:
        origin = loaded.origins.get(key, "default")
        is_locked = locks and (locks.covering(key) or key in refused)
        return "locked" if is_locked and origin in ("default", "organisation") else origin

    order = list(Config.model_fields)
    return ConfigListing(
        files=tuple(source.name for source in loaded.sources),
        locked=locked,
        keys=tuple(
            ListedKey(key=".".join(key), value=to_jsonable_python(values[key]), source=source_of(key))
            for key in sorted(values, key=lambda key: order.index(key[0]))
        ),
        ignored=tuple(
            IgnoredSetting(key=".".join(each.key), value=to_jsonable_python(each.value), why=each.why)
            for each in loaded.ignored
        ),
        config=config,
    )
