"""A repository's config file as its user wrote it, with the config that it gives under the organisation's."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from prgate.config import MAX_CONFIG_BYTES
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.errors import InputError
from prgate.domain.organisation import OrgFile
from prgate.domain.tree import Tree
from prgate.pipeline.config_source import LoadedConfig, load_config, parse_over


@dataclass(frozen=True, slots=True)
class ConfigFile:
    name: str
    text: str  # not masked, since the user pastes it over the original
    org_file: OrgFile | None
    loaded: LoadedConfig

    @classmethod
    def read(cls, origin: Tree | Path | None, org_file: OrgFile | None, name: str = CONFIG_PATH) -> Self:
        """No file counts as an empty one. Raises `PrgateError` if it is broken or cannot be read."""
        data = b""
        try:
            if origin is not None:
                load_config(origin, org_file).require()  # refuses a link, and a file that is too large
            if isinstance(origin, Path):
                with origin.open("rb") as file:
                    data = file.read(MAX_CONFIG_BYTES + 1)
            elif origin is not None and CONFIG_PATH in origin.entries():
                data = origin.read([CONFIG_PATH])[CONFIG_PATH]
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from error
        loaded = parse_over(data, name, org_file)
        return cls(name, data.decode("utf-8-sig"), org_file, loaded)

    @property
    def config(self) -> Config:
        return self.loaded.require()

    def with_text(self, text: str) -> Self:
        """Raises `ConfigError` if the text is no valid config."""
        return replace(self, text=text, loaded=parse_over(text.encode(), self.name, self.org_file))
