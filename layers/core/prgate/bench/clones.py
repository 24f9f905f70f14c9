"""Finds the clone that holds a case's commits."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from prgate.bench.cases import Case
from prgate.domain.errors import InputError
from prgate.git import Clone
from prgate.models import cache_folder


def remember(clone: Clone) -> None:
    """Notes the clone's path in the cache, since a cases file holds no local paths."""
    with suppress(OSError):
        _note(clone.name).parent.mkdir(parents=True, exist_ok=True)
        _note(clone.name).write_bytes(os.fsencode(clone.path.absolute()))


def find_clones(cases: Iterable[Case], folders: Sequence[Path] = ()) -> dict[str, Clone]:
    """Each folder is a clone, or holds clones as OWNER/NAME or NAME."""
    return {repo: _find(case, folders) for repo, case in {case.repo: case for case in cases}.items()}


def _find(case: Case, folders: Sequence[Path]) -> Clone:
    name = case.repo.rpartition("/")[2]
    places = [folder / below for folder in folders for below in (case.repo, name, f"{name}.git", "")]
    with suppress(OSError):
        places.append(Path(os.fsdecode(_note(case.repo).read_bytes())))
    for place in (*places, Path()):
        with suppress(InputError):
            clone = Clone(place)
            clone.resolve(case.commit)
            return clone
    raise InputError(f"no clone of {case.repo} holds the commit {case.commit[:12]}: name one with --clones")


def _note(repo: str) -> Path:
    return cache_folder() / "bench-clones-v1" / hashlib.sha256(repo.encode()).hexdigest()[:16]
