"""What one run leaves for the next, inside its own check run.

Writing there takes the same right as writing the check, which a comment's author does not have.
"""

import base64
import hashlib
import json
import re
import zlib
from typing import Literal

from prgate.domain.errors import PrgateError
from prgate.domain.evidence import Evidence, Stage, StageName
from prgate.domain.frozen import Frozen
from prgate.domain.record import Record
from prgate.github import Repo
from prgate.github.checks import CheckRun, check_name, list_check_runs
from prgate.github.client import ACTIONS_LOGIN
from prgate.github.pulls import Pull
from prgate.github.text import MAX_BODY_BYTES
from prgate.lifecycle.check_content import denying_rules
from prgate.lifecycle.items import SignoffEvent
from prgate.pipeline import record_of

_PACKED = re.compile(r"<!-- prgate memory ([A-Za-z0-9+/=]+) -->")
_MAX_UNPACKED_BYTES = 16 << 20


class Memory(Frozen):
    """Of one pull request, on one commit and base."""

    format: Literal[1] = 1
    number: int
    head_sha: str
    base_ref: str
    arrival: str = ""  # the event that brought the pull request here
    pushers: tuple[str, ...] = ()
    words: tuple[SignoffEvent, ...] = ()
    judged: str = ""  # the `fingerprint` of what the record is about
    record: Record | None = None


def fingerprint(pull: Pull) -> str:
    judged = [pull.head.sha, pull.base.ref, pull.base_branch, pull.title, pull.body or ""]
    return hashlib.sha256(json.dumps(judged).encode()).hexdigest()


def name_of(pull: Pull) -> str:
    return check_name(pull.base_branch, pull.default_branch)


def own_runs(repo: Repo, sha: str, name: str) -> list[CheckRun]:
    """Newest first, and only those of the App that this token belongs to."""
    return [
        run
        for run in list_check_runs(repo, sha, name, latest=False)
        if run.app and ((login := f"{run.app.slug}[bot]") == ACTIONS_LOGIN or login == repo.github.login())
    ]


def recall(runs: list[CheckRun], pull: Pull) -> dict[int, Memory]:
    """The newest memory of each pull request that has stood where this one does."""
    memories: dict[int, Memory] = {}
    for run in runs:
        memory = unpack(run.output.text or "") if run.output else None
        if memory and (memory.head_sha, memory.base_ref) == (pull.head.sha, pull.base_branch):
            memories.setdefault(memory.number, memory)
    return memories


def pack(memory: Memory) -> str:
    text = _packed(memory)
    if len(text) > MAX_BODY_BYTES and memory.record:
        return _packed(memory.model_copy(update={"record": _outline(memory.record)}))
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


def _outline(record: Record) -> Record:
    """Stands in for evidence that does not fit. It never approves, and never softens a deny."""
    lost = Stage.failed(PrgateError("its evidence was too large to keep for a later run"))
    stages: dict[StageName, Stage] = {**record.stages, "facts": lost}
    evidence = Evidence(subject=record.subject, stages=stages, standing_deny=denying_rules(record))
    return record_of(evidence, record.config)
