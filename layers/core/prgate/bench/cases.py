"""A benchmark's cases. They name commits and hold no code."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field, ValidationError

from prgate.domain.errors import InputError
from prgate.domain.frozen import Frozen

Label = Literal["buggy", "clean"]
Split = Literal["dev", "holdout"]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
Row = TypeVar("Row", bound=Frozen)


class LineRange(Frozen):
    """Lines of the proposed version."""

    path: str
    start: int
    end: int


class Case(Frozen):
    format: Literal[1] = 1
    id: str
    repo: str
    label: Label
    split: Split
    base: Sha  # for a buggy case, the fix
    head: Sha  # for a buggy case, the fix's parent
    paths: tuple[str, ...]
    changed_lines: int
    title: str = "Proposed change"
    description: str = ""
    bug_lines: tuple[LineRange, ...] = ()
    category: str | None = None
    labelled: Literal["from-history", "model-labelled"] = "from-history"
    labelled_by: str | None = None  # the model's version

    @property
    def commit(self) -> str:
        return self.base if self.label == "buggy" else self.head

    @property
    def parent(self) -> str:
        return self.head if self.label == "buggy" else self.base


def read_cases(path: Path) -> list[Case]:
    cases = [parse_row(Case, path, *line) for line in numbered_lines(path)]
    if not cases:
        raise InputError(f"{path} holds no cases: write some with `prgate bench build`")
    if len({case.id for case in cases}) < len(cases):
        raise InputError(f"{path} holds a case twice")
    return cases


def write_rows(path: Path, rows: Iterable[Frozen]) -> None:
    """Replaces the file only once all of it is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_text("".join(row.model_dump_json() + "\n" for row in rows), encoding="utf-8")
    partial.replace(path)


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def parse_row(shape: type[Row], path: Path, number: int, line: bytes) -> Row:
    try:
        return shape.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        raise InputError(f"{path}, line {number} is not a {shape.__name__.lower()} ({cause})") from error
