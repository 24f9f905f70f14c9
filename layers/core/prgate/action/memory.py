"""What one run stores for the next, in the text of its own check run.

Writing there takes the same permission as writing the check, so a commenter cannot forge it.
"""

import base64
import hashlib
import json
import re
import zlib
from typing import Any, Literal

from prgate.domain.config import Config
from prgate.domain.errors import PrgateError
from prgate.domain.evidence import Evidence, Stage, StageName
from prgate.domain.frozen import Frozen
from prgate.domain.record import Record
from prgate.github import Repo
from prgate.github.checks import CheckRun, list_check_runs
from prgate.github.client import ACTIONS_LOGIN
from prgate.github.pulls import Pull
from prgate.github.text import MAX_BODY_BYTES
from prgate.lifecycle.fingerprint import judged_fields, place_of
from prgate.lifecycle.items import CheckPlace, SignoffEvent
from prgate.lifecycle.standing_deny import denying_rules
from prgate.pipeline import record_of

_PACKED = re.compile(r"<!-- prgate memory ([A-Za-z0-9+/=]+) -->")
_MAX_UNPACKED_BYTES = 16 << 20


class Memory(Frozen):
    """The state of one pull request, on one commit and base. Its field names are the stored format."""

    format: Literal[1] = 1
    number: int
    head_sha: str
    base_ref: str
    arrival: str = ""  # the event that brought the pull request to this commit and base
    pushers: tuple[str, ...] = ()
    words: tuple[SignoffEvent, ...] = ()  # approvals and overrides
    judged: str = ""  # the `pull_hash` of what the record is about
    inputs: str = ""  # its `fingerprint`, which covers the config too. The first release did not store it
    merge_base: str = ""  # the last one that was judged
    lost: bool = False  # earlier runs may have expired, and no complete judgment has followed
    record: Record | None = None


class CheckRunStore:
    """The Action's `StateStore`: the memories on one check. A change is stored when the check is written."""

    def __init__(self, repo: Repo, pull: Pull) -> None:
        place = place_of(pull)
        self._number = pull.number
        self._blank = Memory(number=pull.number, head_sha=place.sha, base_ref=place.base_ref)
        self.memories: dict[int, Memory] = {}  # the newest of each pull request that has used this check
        for run in own_runs(repo, place):
            memory = unpack(run.output.text or "") if run.output else None
            if memory and (memory.head_sha, memory.base_ref) == (place.sha, place.base_ref):
                self.memories.setdefault(memory.number, memory)

    @property
    def own(self) -> Memory:
        """The memory of the pull request that this run is about."""
        return self.memories.get(self._number, self._blank)

    @property
    def merge_base(self) -> str:
        """The first release stored it only in the record."""
        record = self.own.record
        return self.own.merge_base or (record.subject.base_sha or "" if record else "")

    def update(self, **changes: Any) -> None:
        self.memories[self._number] = self.own.model_copy(update=changes)

    def signoff_events(self, number: int) -> list[SignoffEvent]:
        return list(self.own.words)

    def put_signoff_event(self, number: int, event: SignoffEvent, *, only_new: bool = False) -> None:
        events = {(each.kind, each.id): each for each in self.own.words}
        if not (only_new and (event.kind, event.id) in events):
            self.update(words=tuple((events | {(event.kind, event.id): event}).values()))

    def pushers(self, sha: str, branch: str) -> set[str]:
        return set(self.own.pushers)

    def denial(self, place: CheckPlace) -> tuple[str, ...]:
        records = (memory.record for memory in self.memories.values() if memory.record)
        return tuple(sorted({rule for record in records for rule in denying_rules(record)}))


def pull_hash(pull: Pull) -> str:
    """Changes with the head, the base, the title and the description, but not on closing."""
    return hashlib.sha256(json.dumps(judged_fields(pull)[1:]).encode()).hexdigest()


def own_runs(repo: Repo, place: CheckPlace) -> list[CheckRun]:
    """Newest first, and only those of the App that this token belongs to."""
    return [
        run
        for run in list_check_runs(repo, place.sha, place.check, latest=False)
        if run.app and ((login := f"{run.app.slug}[bot]") == ACTIONS_LOGIN or login == repo.github.login())
    ]


def without_config(record: Record) -> Record:
    """Anyone who can read the check can decode the memory, so a private config is left out of it."""
    shown = {name: getattr(record.config, name) for name in ("mode", "comment", "show_scores", "labels")}
    return record.model_copy(update={"config": Config(**shown)})


def pack(memory: Memory) -> str:
    text = _packed(memory)
    if len(text) > MAX_BODY_BYTES and memory.record:
        return _packed(memory.model_copy(update={"record": _without_evidence(memory.record)}))
    return text


def unpack(text: str) -> Memory | None:
    """None for a run that holds no memory, or one that this release cannot read."""
    if not (found := _PACKED.fullmatch(text.strip())):
        return None
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(found[1]), _MAX_UNPACKED_BYTES)
        return Memory.model_validate_json(data)
    except (ValueError, zlib.error):
        return None


def _packed(memory: Memory) -> str:
    data = zlib.compress(memory.model_dump_json().encode(), 9)
    return f"<!-- prgate memory {base64.b64encode(data).decode()} -->"


def _without_evidence(record: Record) -> Record:
    """Replaces a record that is too large to store. The result never approves, and keeps a deny."""
    lost = Stage.failed(PrgateError("its evidence was too large to keep for a later run"))
    stages: dict[StageName, Stage] = {**record.stages, "facts": lost}
    evidence = Evidence(subject=record.subject, stages=stages, standing_deny=denying_rules(record))
    return record_of(evidence, record.config)
