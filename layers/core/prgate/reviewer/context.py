"""Selects the code around a chunk that helps the model to review it, within a token budget."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from prgate.domain.change import Hunk
from prgate.domain.masked import Masked
from prgate.languages.symbols import Symbol
from prgate.models.backend import BYTES_PER_TOKEN
from prgate.reviewer.chunks import hunks_of, numbered
from prgate.reviewer.name_resolution import NameResolver
from prgate.reviewer.related_code import Embed, LocatedDefinition, related
from prgate.reviewer.sources import RepoFile, SourceReader
from prgate.rubric.chunks import Chunk, name_of

# The cumulative share of the budget that may be spent by the end of each step.
_ENCLOSING, _DEFINITIONS, _CALLERS, _BODIES = 0.4, 0.7, 0.8, 0.9
_HEAD_LINES = 6
_BODY_LINES = 60
_RELATED = 3
_MAX_USES = 150


class ChunkContext:
    """Lines of the new version, by file. Lines that the hunks already show are left out."""

    def __init__(self, files: dict[str, list[Hunk]], tokens: int) -> None:
        self.lines: dict[RepoFile, set[int]] = {}
        self.in_hunks = {
            path: {n for hunk in hunks for n in _new_lines(hunk)} for path, hunks in files.items()
        }
        self._budget = tokens * BYTES_PER_TOKEN
        self._spent = 0

    def add(self, source: RepoFile, lines: Iterable[int], share: float = 1) -> bool:
        """Adds all of these lines, or none if they would exceed `share` of the budget."""
        held = self.lines.get(source, set())
        new = {line for line in lines if 1 <= line <= len(source.lines)} - held
        new -= self.in_hunks.get(source.path, set())
        gaps = sum(line - 1 not in new for line in new)
        cost = sum(len(source.lines[line - 1].encode()) + 8 for line in new) + 4 * gaps
        cost += 0 if held else len(name_of(source.path).encode()) + 8
        if new and self._spent + cost > self._budget * share:
            return False
        if new:
            self.lines[source] = held | new
            self._spent += cost
        return True

    def render(self) -> Masked:
        rows = []
        for source, lines in self.lines.items():
            rows.append(f"File: {name_of(source.path)}")
            for line in sorted(lines):
                rows += ["..."] * (line > 1 and line - 1 not in lines)
                rows.append(numbered(line, " ", source.lines[line - 1]))
            rows.append("")
        return Masked("\n".join(rows).rstrip())


@dataclass(frozen=True, slots=True)
class _Side:
    """The added lines of a file's new version, or the removed lines of its old one."""

    scope: NameResolver
    lines: set[int]
    is_new: bool


def gather(chunk: Chunk, sources: SourceReader, tokens: int, embed: Embed | None = None) -> ChunkContext:
    """Collects, in order of priority: enclosing functions, definitions, callers and related code."""
    files = hunks_of(chunk)
    context = ChunkContext(files, tokens)
    pool = sources.around(list(files))
    sides = list(_sides(files, sources, pool))
    _add_enclosing(context, files, sources)
    definitions = _add_definitions(context, sides)
    for source, line in _callers(sides):
        context.add(source, [*_headers(source.outline.enclosing(line)), *range(line - 2, line + 3)], _CALLERS)
    for place in definitions:
        context.add(place.source, _body(place), _BODIES)

    def is_new(place: LocatedDefinition) -> bool:
        shown = place.definition.line in context.lines.get(place.source, ())
        edited = not context.in_hunks.get(place.source.path, set()).isdisjoint(place.span)
        return len(place.span) <= _BODY_LINES and not shown and not edited

    lines = (line for hunks in files.values() for hunk in hunks for line in hunk.lines)
    changed = "\n".join(line[1:] for line in lines if line[0] != " ")
    for place in related(Masked(changed), pool, is_new, embed)[:_RELATED]:
        context.add(place.source, [*_headers(place.definition), *place.span])
    return context


def _sides(files: dict[str, list[Hunk]], sources: SourceReader, pool: list[RepoFile]) -> Iterator[_Side]:
    new, old = sources.new(files), sources.old(files)
    for path, hunks in files.items():
        rows = [row for hunk in hunks for row in hunk.numbered()]
        if source := new.get(path):
            yield _Side(NameResolver(source, pool), {line for sign, _, line, _ in rows if sign == "+"}, True)
        if source := old.get(path):
            yield _Side(NameResolver(source, pool), {line for sign, line, _, _ in rows if sign == "-"}, False)


def _add_enclosing(context: ChunkContext, files: dict[str, list[Hunk]], sources: SourceReader) -> None:
    """Adds lines around every hunk in growing steps, so that one long function cannot use up the budget."""
    spots = []
    for path, source in sources.new(files).items():
        for hunk in files[path]:
            rows = hunk.numbered()
            around = dict.fromkeys(source.outline.enclosing(new) for sign, _, new, _ in rows if sign != " ")
            spots += [(source, _new_lines(hunk), definition) for definition in around]
    for reach in (0, 10, 30, 100):
        for source, shown, definition in spots:
            window = range(shown.start - reach, shown.stop + reach)
            if definition and definition.kind != "class":
                window = range(max(window.start, definition.start), min(window.stop, definition.end + 1))
            elif reach > 10:
                continue
            context.add(source, [*_headers(definition), *window], _ENCLOSING)


def _add_definitions(context: ChunkContext, sides: list[_Side]) -> list[LocatedDefinition]:
    """Adds the first lines of each used name's definitions, best matches first. Returns the best matches."""
    found = []
    for side in sides:
        source = side.scope.source
        uses = {(use.name, use.member): use for use in source.outline.uses(side.lines)}
        for use in list(uses.values())[:_MAX_USES]:
            found.append(side.scope.definitions_of(use)[:3])
            for statement in side.scope.imports_of(use) if side.is_new else ():
                context.add(source, range(statement.start, statement.end + 1)[:_HEAD_LINES], _DEFINITIONS)
    ranks = [[place for place in rank if place] for rank in zip_longest(*found)]
    for place in (place for rank in ranks for place in rank):
        context.add(place.source, [*_headers(place.definition), *place.span[:_HEAD_LINES]], _DEFINITIONS)
    return sorted(ranks[0], key=lambda place: len(place.span)) if ranks else []


def _callers(sides: list[_Side]) -> list[tuple[RepoFile, int]]:
    """Finds callers of the edited definitions, including removed ones, whose callers are likely broken."""
    edited: dict[tuple[str, str], tuple[NameResolver, Symbol]] = {}
    for side in sides:
        source = side.scope.source
        for definition in filter(None, map(source.outline.enclosing, sorted(side.lines))):
            if definition.kind != "class" or definition.line in side.lines:
                edited.setdefault((source.path, definition.qualified), (side.scope, definition))
    found = [list(scope.callers_of(definition)) for scope, definition in list(edited.values())[:20]]
    return [caller for rank in zip_longest(*found) for caller in rank if caller]


def _new_lines(hunk: Hunk) -> range:
    return range(hunk.new_start, hunk.new_start + sum(line[0] != "-" for line in hunk.lines))


def _headers(definition: Symbol | None) -> list[int]:
    return [definition.line, *_headers(definition.parent)] if definition else []


def _body(place: LocatedDefinition) -> Iterable[int]:
    """A function's lines, or the first line of each member of a long class."""
    if place.definition.kind == "class" and len(place.span) > _BODY_LINES:
        members = [d for d in place.source.outline.definitions if d.parent is place.definition]
        return [*_headers(place.definition), *(d.line for d in members if d.kind == "function")][:_BODY_LINES]
    return [*_headers(place.definition), *place.span[:_BODY_LINES]]
