"""Facts about changed files that control CI or run commands on a developer's machine."""

from collections.abc import Iterator

from prgate.domain.change import Change
from prgate.domain.facts import Fact
from prgate.languages.automation import autorun_kind, sensitive_kind


def find_watched_paths(change: Change) -> Iterator[Fact]:
    for file in change.files:
        for path in file.names:
            if what := sensitive_kind(path):
                yield Fact(kind="sensitive_path", path=path, detail=f"{what}, {file.status}")
            if what := autorun_kind(path):
                yield Fact(kind="autorun_file", path=path, detail=f"{what}, {file.status}")
