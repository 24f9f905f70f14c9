"""Finds comments and annotations that silence a linter, a type checker or coverage."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from prgate.domain.change import Change, FileChange
from prgate.domain.facts import Fact
from prgate.languages import Language, is_vendored, language_of

# Searching for these words first is much quicker than the patterns below.
_CLUES = (
    "ignore",
    "disable",
    "noqa",
    "nolint",
    "nosec",
    "nosemgrep",
    "nopmd",
    "checkstyle:",
    "nosonar",
    "@ts-",
    "suppress",
    "allow(",
    "no cover",
    "skip-file",
    "pyright:",
    "mypy:",
    "typed:",
    "nocov",
)
_RULES = r"(?P<rules>:? *+(?!all\b|warnings\b)[\w@\[(][^*#]{0,100})?"
_WHOLE_FILE = re.compile(
    r"(?:@ts-nocheck|(?:ruff|flake8): ?noqa|mypy: ?ignore-errors|pylint: ?skip-file|pyre-ignore-all-errors"
    r"|(?:es|ox|ts|style)lint[-:]disable(?![\w-])|(?:biome-ignore-all|deno-lint-ignore-file|phpcs:ignoreFile)"
    r"|lint:file-ignore"
    r"|(?:istanbul|[cv]8) ignore file|typed: ignore|(?:pylint: ?disable=|rubocop:disable "
    r"|swiftlint:disable )(?=all\b)"
    r"|mypy: ?(?=disable-error-code|allow-)|pyright: ?(?=basic|report\w+ ?= ?(?:false|none))"
    r"|eslint (?=[\w@/-]+: ?\W?(?:off|0)))" + _RULES
)
_ONE_LINE = re.compile(
    r"\b(?:(?:type|pyright|ty): ?ignore|pyre-(?:ignore|fixme)|(?i:noqa|nolint(?:nextline)?|nosec|nosonar)\b"
    r"|nosemgrep|NOPMD|CHECKSTYLE:OFF"
    r"|(?:pylint: ?|rubocop:|swiftlint:|shellcheck |phpcs:)(?:disable|ignore|todo)|pragma: no cover|nocov\b"
    r"|(?:es|ox|ts|style)lint[-:]disable|(?:biome|deno-lint|phpstan)-ignore|psalm-suppress|lint:ignore"
    r"|(?:istanbul|[cv]8) ignore|pragma warning disable)|@ts-(?:ignore|expect-error)"
)
_ANNOTATION = re.compile(
    r"(?P<file>#!\[allow|@file:Suppress)\(|(?:#\[allow|@Suppress\w{0,10}|\[SuppressMessage)\("
    r"|^#pragma warning disable"
)
_ENABLED_AGAIN = re.compile(r"(?:lint[-:] ?|rubocop:)enable")
_GENERATED = re.compile(r"generated|do not (?:edit|modify)", re.I)
_MAX_LINE = 2000


class _Suppression(NamedTuple):
    line: int
    text: str
    directive: str
    reach: Literal["line", "some rules in the file", "file"]


def find_suppressions(change: Change) -> Iterator[Fact]:
    files = [(file, language) for file in change.files if (language := language_of(file.path))]
    files = [(file, language) for file, language in files if not is_vendored(file.path)]
    added = {file.path: _suppressions(file, "+", language) for file, language in files}
    if not any(added.values()):
        return
    removed = {file.path: _suppressions(file, "-", language) for file, language in files}
    moved = Counter(old.text for olds in removed.values() for old in olds if old.reach == "line")
    for file, _ in files:
        # An edited line keeps its suppression, so only the number of each directive in the file counts.
        spare = Counter((old.directive, old.reach) for old in removed[file.path])
        exempted = {word for old in removed[file.path] if old.reach != "line" for word in _rules(old)}
        enabling = (line for line, text in file.added() if _ENABLED_AGAIN.search(text))
        resumes = max(enabling, default=0) if added[file.path] else 0
        for new in sorted(added[file.path], key=lambda new: not moved[new.text]):
            if spare[new.directive, new.reach] > 0 or moved[new.text] > 0:
                spare[new.directive, new.reach] -= 1
                moved[new.text] -= bool(moved[new.text])
            elif new.reach == "some rules in the file" and _rules(new) <= exempted:
                continue  # its list of rules is shortened or split
            elif new.reach != "line" and new.line >= resumes and _exempts_the_file(file, new):
                detail = f"the whole file is exempted by {new.directive}"
                yield Fact(kind="check_weakened", path=file.path, line=new.line, detail=detail)
            else:
                yield Fact(kind="suppression_added", path=file.path, line=new.line, detail=new.directive)


def _suppressions(file: FileChange, sign: str, language: Language) -> list[_Suppression]:
    changed = "\n".join(line for hunk in file.hunks for line in hunk.lines if line[0] == sign).lower()
    clues = [clue for clue in _CLUES if clue in changed]
    lines: Iterable[tuple[int, str]] = () if not clues else file.added() if sign == "+" else file.removed()
    suspects = ((line, text) for line, text in lines if any(map(text.lower().__contains__, clues)))
    return [found for line, text in suspects if (found := _suppression(line, text[:_MAX_LINE], language))]


def _suppression(line: int, text: str, language: Language) -> _Suppression | None:
    if annotation := _ANNOTATION.search(text if text.startswith("#pragma") else language.code(text)):
        directive = annotation[0].rstrip("(")
        if not annotation["file"]:
            return _Suppression(line, text.strip(), directive, "line")
        everything = "warnings" in text or "::all" in text
        return _Suppression(line, text.strip(), directive, "file" if everything else "some rules in the file")
    for comment in language.comments(text):
        alone = text.strip() == comment.strip()
        if alone and (found := _WHOLE_FILE.match(comment.lstrip("#/*<!- \t"))):
            some = found["rules"] and not found[0].startswith(("@ts-", "mypy: ignore"))
            return _Suppression(
                line, text.strip(), found[0].strip(), "some rules in the file" if some else "file"
            )
        # mypy reads this as being about the whole module.
        if alone and line <= 2 and re.fullmatch(r"# ?type: ?ignore\s*", comment):
            return _Suppression(line, text.strip(), "type: ignore", "file")
        if found := _ONE_LINE.search(comment):
            return _Suppression(line, text.strip(), found[0], "line")
    return None


def _rules(suppression: _Suppression) -> set[str]:
    return set(re.findall(r"[\w@/-]+", suppression.text))


def _exempts_the_file(file: FileChange, new: _Suppression) -> bool:
    """A new file may name some rules that it breaks, or say that it is generated."""
    is_generated = any(_GENERATED.search(text) for _, text in islice(file.added(), 15))
    return bool(file.before) or (new.reach == "file" and not is_generated)
