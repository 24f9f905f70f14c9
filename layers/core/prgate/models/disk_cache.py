"""Model replies on disk, for the command line."""

import hashlib
import logging
from pathlib import Path
from tempfile import NamedTemporaryFile

from prgate.domain.cache_folder import cache_folder
from prgate.domain.replies import StoredReply

log = logging.getLogger("prgate")


class DiskCache:
    """One file for each repository, request and version, so the first reply stored is the one kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = (folder or cache_folder()) / "replies"

    def served(self, model: str) -> str | None:
        try:
            return (self._folder / "served" / _name(model)).read_text("utf-8")
        except (OSError, ValueError):
            return None

    def note_served(self, model: str, version: str) -> None:
        if self.served(model) != version:
            _write(self._folder / "served" / _name(model), version)

    def find(self, repo: str, request_hash: str, version: str) -> StoredReply | None:
        try:
            return StoredReply.model_validate_json(self._path(repo, request_hash, version).read_bytes())
        except (OSError, ValueError):
            return None

    def store(self, reply: StoredReply) -> None:
        if self.find(reply.repo, reply.request_hash, reply.version) is None:
            _write(self._path(reply.repo, reply.request_hash, reply.version), reply.model_dump_json())

    def _path(self, repo: str, request_hash: str, version: str) -> Path:
        return self._folder / _name(repo) / f"{request_hash}-{_name(version)}.json"


def _name(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
            file.write(text)
        Path(file.name).replace(path)
    except OSError as error:  # the answer is still good, and will be paid for again
        log.warning("a reply could not be cached in %s: %s", path.parent, error.strerror)
