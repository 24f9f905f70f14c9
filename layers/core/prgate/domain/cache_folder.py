"""The one folder in which prgate keeps what it can fetch or compute again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("PRGATE_CACHE_DIR") or user_cache_path("prgate")).expanduser()
