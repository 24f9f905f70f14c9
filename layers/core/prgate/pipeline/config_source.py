"""The config in force, which comes from the tip of the base branch."""

from prgate.config import MAX_CONFIG_BYTES, load
from prgate.domain.change import Change
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.errors import ConfigError, InputError
from prgate.domain.tree import EXECUTABLE, REGULAR, Tree
from prgate.masking import mask
from prgate.policy.vocabulary import config_problems


def parse_config(data: bytes, name: str = CONFIG_PATH) -> Config:
    return load(data, name, config_problems, mask)


def read_config(tree: Tree) -> Config:
    """Raises `ConfigError` for a broken config, and the tree's own error if it cannot be read."""
    entry = tree.entries().get(CONFIG_PATH)
    if entry is None:
        return Config()
    if entry.mode not in (REGULAR, EXECUTABLE):
        raise ConfigError(f"{CONFIG_PATH} must be a plain file, not a link")
    data = tree.read([CONFIG_PATH]).get(CONFIG_PATH) if entry.size <= MAX_CONFIG_BYTES else None
    if data is None:
        raise ConfigError(f"{CONFIG_PATH} is larger than the limit of {MAX_CONFIG_BYTES >> 10} KB")
    return parse_config(data)


def head_config_error(change: Change) -> str | None:
    """What would be wrong with the config once this change is merged."""
    if any(file.path == CONFIG_PATH for file in change.files):
        try:
            read_config(change.head)
        except ConfigError as error:
            return str(error)
    return None


def overridden(config: Config, **settings: object) -> Config:
    """With a command's flags laid over it. Those that are None or False were not given."""
    given = {key: value for key, value in settings.items() if value is not None and value is not False}
    config = config.model_copy(update=given)
    for problem in config_problems(config):
        raise InputError(f"{'.'.join(problem.key)} {problem.message}")
    return config
