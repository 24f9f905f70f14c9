"""Pull requests that are known to be good or bad, from any repository."""

from collections.abc import Sequence
from pathlib import Path

from prgate.domain.config import Config
from prgate.domain.errors import GitHubError, InputError
from prgate.github import GitHub, PullRef, parse_pull_ref
from prgate.models import Gateway, Models
from prgate.replay.dataset.store import LISTS, DataSet
from prgate.replay.evidence_store import EvidenceStore
from prgate.replay.history.from_github import GitHubHistory
from prgate.replay.history.labels import Label
from prgate.replay.parallel import Workers

_MAX_BYTES = 1 << 20


def read_list(path: Path) -> list[PullRef]:
    """A URL or `owner/repo#N` on each line. What follows it after a space, or a `#` line, is a comment."""
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {_MAX_BYTES >> 20} MB")
    try:
        lines = data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8; save it as UTF-8") from error
    refs = {}
    for number, line in enumerate(lines, 1):
        first, second, *_ = *line.split(), "#", "#"
        if first[0] == "#" and not first[1:].isdecimal():
            continue
        if (ref := parse_pull_ref(first)) is None:
            raise InputError(
                f"{path}, line {number}: {first[:80]!r} is no pull request's URL or owner/repo#N"
            )
        if parse_pull_ref(second):
            raise InputError(f"{path}, line {number} names several pull requests: give each its own line")
        refs[str(ref).lower()] = ref
    if not refs:
        raise InputError(f"{path} names no pull request")
    return list(refs.values())


def add_listed(
    refs: Sequence[PullRef], label: Label, github: GitHub, config: Config, data: DataSet, work: Workers
) -> list[str]:
    """Stores each with its diff, since an attack is often deleted later. Returns the failures."""
    store = EvidenceStore(data, config, Gateway(Models()), None, None)

    def add(ref: PullRef) -> str | None:
        history = GitHubHistory(github.repo(ref.repo), work)
        try:
            pr = history.listed(ref.number, label)
            record = store.judge_and_store(pr, history.change(pr)).record
        except GitHubError as error:
            return f"{ref}: {error}"
        if record.failures:
            return f"{ref}: {record.failures[0].cause}"
        data.tables(LISTS).put_prs([pr])
        return None

    return [problem for problem in work.each("reading", add, refs) if problem]
