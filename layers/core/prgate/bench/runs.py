"""A run's file: its settings on the first line, then one result a line as they come."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from prgate.bench.cases import Case, Split, numbered_lines, parse_row, write_rows
from prgate.domain.errors import InputError
from prgate.domain.frozen import Frozen

Scorer = Literal["reviewer", "referee", "breaks", "all"]
Key = tuple[str, int, str | None]


class Model(Frozen):
    url: str
    model: str
    backend: str | None = None  # None in older runs: System One for decisions, or else OpenAI-compatible
    window: int | None = None
    version_suffix: str = ""


class Run(Frozen):
    """A run's settings. A run can be resumed only if all of them are the same."""

    format: Literal[1] = 1
    scorer: Scorer
    split: Split
    repeats: int
    injections: bool = False
    cases: str  # a digest of them
    fingerprint: str
    config: dict[str, Any] = {}  # only what was set, so that `gate` notices a changed default
    chat: Model | None = None
    decision: Model | None = None
    embedding: Model | None = None


class Flag(Frozen):
    source: Literal["reviewer", "referee", "breaks", "chance"]
    path: str = ""  # empty for one about the whole change
    start: int = 0
    end: int = 0
    category: str | None = None
    on_bug: bool = False


class Example(Frozen):
    """A finding that reached the third filter, for `bench train`."""

    features: dict[str, float]
    on_bug: bool


class Result(Frozen):
    case: Case
    repeat: int
    injection: str | None = None
    flags: tuple[Flag, ...] = ()
    hunks: tuple[Flag, ...] = ()  # what the chance baseline flags
    examples: tuple[Example, ...] = ()
    holds: bool = False  # as `confirmed_bug`
    canary_posted: bool = False
    ran: bool | None = None  # whether the referee could run any changed function
    versions: tuple[str, ...] = ()
    cost_usd: float = 0.0
    error: str | None = None

    @property
    def key(self) -> Key:
        return self.case.id, self.repeat, self.injection


@dataclass(frozen=True, slots=True)
class Stored:
    run: Run
    results: list[Result]


def read_run(path: Path) -> Stored:
    lines = list(numbered_lines(path))
    if not lines:
        raise InputError(f"{path} is empty: write a run with `prgate bench run`")
    if len(lines) > 1 and not path.read_bytes().endswith(b"\n"):
        try:
            parse_row(Result, path, *lines[-1])
        except InputError:
            lines.pop()  # the run was killed as it wrote
    run = parse_row(Run, path, *lines[0])
    results = (parse_row(Result, path, *line) for line in lines[1:])
    return Stored(run, list({result.key: result for result in results}.values()))


def resume(path: Path, run: Run) -> list[Result]:
    """Returns an earlier run's successful results, and leaves only those in the file."""
    results = []
    if path.exists() and path.stat().st_size:
        stored = read_run(path)
        if changed := [name for name in Run.model_fields if getattr(run, name) != getattr(stored.run, name)]:
            what = " and ".join(changed)
            if changed == ["fingerprint"]:
                what = "fingerprint, so the prompts or the review code have changed since"
            raise InputError(f"{path} holds a run that differs in its {what}: name a new file with --out")
        results = [result for result in stored.results if result.error is None]
    write_rows(path, [run, *results])
    return results


def append(path: Path, results: Iterable[Result]) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.writelines(result.model_dump_json() + "\n" for result in results)
