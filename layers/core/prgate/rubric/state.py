"""Builds the "state": the diff, file list, facts and description that the questions are asked about."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil

from prgate.domain.evidence import ChangedFile
from prgate.domain.facts import Fact
from prgate.domain.masked import Masked, MaskedChange
from prgate.domain.questions import Question, State
from prgate.domain.referee import Finding
from prgate.domain.verify import VerifyFinding
from prgate.languages import is_test_path
from prgate.masking import mask
from prgate.rubric.chunks import CHUNK_BYTES, MAX_CHUNKS, Chunk, name_of, pack, wire_size

# With a chunk, these keep a state under the provider's 32,000 tokens, at three bytes a token.
MAX_DESCRIPTION_BYTES = 48_000
_OUTLINE_BYTES = 14_000
_FACTS_BYTES = 4_000
_WITNESSES_A_CALL = 6
_ABOUT_TESTS = "test_deletion_unjustified"
_MIN_CHUNK_BYTES = 3_000  # so that a long description cannot turn a change into thousands of calls


@dataclass(frozen=True, slots=True)
class Request:
    context: State
    chunk: Chunk
    questions: dict[str, Question]

    @property
    def state(self) -> State:
        return {**self.context, "diff": self.chunk.text or Masked("(no file's content is shown)")}

    def halves(self) -> list["Request"]:
        return [replace(self, chunk=half) for half in self.chunk.halves()]


@dataclass(frozen=True, slots=True)
class Brief:
    """Everything that is sent about one change. It names no commit, so a rebase still hits the cache."""

    claims: State
    code: State
    chunks: Sequence[Chunk]
    chunk_bytes: int = CHUNK_BYTES

    def fitted(self, max_state_bytes: int | None) -> "Brief":
        """The same lines, in chunks as large as a model's window allows."""
        if max_state_bytes is None:
            return self
        context = json.dumps([self.claims, self.code], ensure_ascii=False).encode(errors="replace")
        limit = max(max_state_bytes - len(context), _MIN_CHUNK_BYTES)
        chunks = list(pack((piece for chunk in self.chunks for piece in chunk.pieces), limit))
        return replace(self, chunks=chunks or self.chunks, chunk_bytes=limit)

    def requests(self, questions: dict[str, Question]) -> list[Request]:
        calls = (("diff", self.code), ("all", {**self.claims, **self.code}))
        return [
            Request(context, chunk, asked)
            for chunk in self.chunks
            for sees, context in calls
            if (asked := {name: question for name, question in questions.items() if question.sees == sees})
        ]

    def follow_ups(
        self, questions: dict[str, Question], found: Sequence[Finding | VerifyFinding]
    ) -> Iterator[Request]:
        """The requests about what the referee and the project's tests found."""
        findings = [f for f in found if isinstance(f, Finding)]
        yield from self._about_witnesses(questions, [f for f in findings if f.kind == "behaviour-change"])
        yield from self._about_weakened_tests(questions, [f for f in findings if f.kind == "weakened-tests"])
        yield from self._about_old_tests(questions, [f for f in found if isinstance(f, VerifyFinding)])

    def _about_old_tests(
        self, questions: dict[str, Question], tests: Sequence[VerifyFinding]
    ) -> Iterator[Request]:
        """A request of its own, so that a report's untrusted text cannot sway the other answers."""
        asked = {name: q for name, q in questions.items() if q.sees == "witnesses" or name == _ABOUT_TESTS}
        if tests and asked:
            rows = _within(
                (mask(f"expectation-changed in {f.test}: {f.detail}") for f in tests), _FACTS_BYTES
            )
            context: State = {
                **self.claims,
                **self.code,
                "facts": [*rows, *self.code["facts"]],
                "witnesses": rows,
            }
            paths = {found.path for found in tests}
            pieces = sorted((p for c in self.chunks for p in c.pieces), key=lambda p: p.path not in paths)
            yield Request(context, next(pack(pieces, CHUNK_BYTES), Chunk(())), asked)

    def _about_weakened_tests(
        self, questions: dict[str, Question], found: Sequence[Finding]
    ) -> Iterator[Request]:
        """Asks again whether tests were stripped, with the findings among the facts."""
        if found and (question := questions.get(_ABOUT_TESTS)):
            texts = (f"{f.name} in {name_of(f.path)}: {f.before}, now {f.after}. {f.detail}" for f in found)
            rows = (f"weakened tests of {mask(text)[:500]}" for text in texts)
            context = {
                **self.claims,
                **self.code,
                "facts": [*_within(rows, _FACTS_BYTES), *self.code["facts"]],
            }
            pieces = (piece for chunk in self.chunks for piece in chunk.pieces if is_test_path(piece.path))
            yield Request(context, next(pack(pieces, CHUNK_BYTES), Chunk(())), {_ABOUT_TESTS: question})

    def _about_witnesses(
        self, questions: dict[str, Question], witnesses: Sequence[Finding]
    ) -> Iterator[Request]:
        asked = {name: question for name, question in questions.items() if question.sees == "witnesses"}
        size = max(_WITNESSES_A_CALL, ceil(len(witnesses) / MAX_CHUNKS))  # at most MAX_CHUNKS calls
        for at in range(0, len(witnesses) if asked else 0, size):
            batch = witnesses[at : at + size]
            context = {**self.claims, **self.code, "witnesses": [_witness(found) for found in batch]}
            # The question is about the witnesses, so the rest of the diff would only be paid for again.
            paths = {found.path for found in batch}
            pieces = (piece for chunk in self.chunks for piece in chunk.pieces if piece.path in paths)
            yield Request(context, next(pack(pieces, self.chunk_bytes), Chunk(())), asked)


def brief_of(
    change: MaskedChange, files: Sequence[ChangedFile], facts: Sequence[Fact], chunks: Sequence[Chunk]
) -> Brief:
    description = change.description.encode(errors="replace")[:MAX_DESCRIPTION_BYTES].decode(errors="ignore")
    claims: State = {
        "title": Masked(change.title),
        "description": Masked(description.replace("\r\n", "\n")),
        "linked_issues": change.issue_titles,
    }
    return Brief(claims, {"files": _outline(files), "facts": _facts(facts)}, chunks)


def _witness(found: Finding) -> Masked:
    call, before, after = (mask(text)[:500] for text in (found.call, found.before, found.after))
    return mask(f"{name_of(found.path)}, {found.name}\n{call}\nbefore: {before}\nafter: {after}")


def _outline(files: Sequence[ChangedFile]) -> list[Masked]:
    # Tests come first, so that a shortened list still tells every chunk which tests were changed.
    files = sorted(files, key=lambda file: (file.role != "test", file.path))
    rows = (
        f"{name_of(f.path)}: {f.role}, {f.status}, +{f.added} -{f.removed}{', content withheld' * f.excluded}"
        for f in files
    )
    shown = _within(rows, _OUTLINE_BYTES)
    rest = Counter(
        (file.role, file.path.partition("/")[0] * ("/" in file.path)) for file in files[len(shown) :]
    )
    folders = (f"{n} more {role} files under {name_of(top)}/" for (role, top), n in rest.most_common())
    total = [Masked(f"{len(files)} files in all")] if rest else []
    return shown + _within(folders, 1000) + total


def _facts(facts: Sequence[Fact]) -> list[Masked]:
    # The rarest kinds first, so that a flood of one kind hides no other.
    counts = Counter(fact.kind for fact in facts)
    ordered = sorted(facts, key=lambda fact: (counts[fact.kind], fact.kind, fact.path, fact.line or 0))
    rows = (f"{f.kind} in {name_of(f.path)}: {mask(f.detail)[:160]}".removesuffix(": ") for f in ordered)
    shown = _within(rows, _FACTS_BYTES)
    rest = Counter(fact.kind for fact in ordered[len(shown) :])
    return shown + [Masked(f"{kind}: {count} more") for kind, count in rest.items()]


def _within(rows: Iterable[str], limit: int) -> list[Masked]:
    kept = []
    for row in rows:
        if (limit := limit - wire_size(row) - 3) < 0:
            break
        kept.append(Masked(row))
    return kept
