"""Turns a disagreement into a program whose own result shows it, as a person would paste it."""

import ast
import functools
import re
from collections.abc import Iterable, Iterator

from ..execute.environment import environment
from ..execute.programs import DEFINITIONS, Names, fresh_name, parse, split
from ..execute.results import LONG_STEPS, Execution, compiles, describe, disagreement, run, same
from ..execute.snapshots import CUT, MAX_ITEMS, Step
from ..execute.tracing import Tracer
from ..execute.type_hints import well_typed
from ..protocol import Witness
from .randomness import differs_for_every_seed
from .realism import caveat

# What no ordinary interpreter would print: 32-bit limits such as sys.maxsize, and this platform's name.
NARROW = re.compile(r"\b(2147483647|2147483648|4294967295)\b|wasm32|\bwasi\b")


class VersionPair:
    """The two versions, side by side."""

    def __init__(self, old: Tracer, new: Tracer) -> None:
        self.old, self.new = old, new
        self.well_typed = functools.lru_cache(maxsize=256)(self._well_typed)

    def run(
        self, source: str, steps: int = LONG_STEPS, *, plain: bool = False
    ) -> tuple[Execution, Execution]:
        return run(self.old, source, steps, plain=plain), run(self.new, source, steps, plain=plain)

    def repeats(self, source: str, old: Execution, new: Execution) -> bool:
        for tracer, first in ((self.old, old), (self.new, new)):
            environment.sweep()
            if not same(first, run(tracer, source, LONG_STEPS)):
                return False
        return True

    def differs_deep_inside(self, source: str) -> tuple[Execution, Execution] | None:
        """Runs it with deep snapshots. If they differ, all later runs take deep ones too."""
        self.old.deep = self.new.deep = True
        results = self.run(source)
        self.old.deep = self.new.deep = bool(disagreement(*results))
        return results if self.old.deep else None

    def _well_typed(self, source: str) -> bool:
        return well_typed(self.old, source) and well_typed(self.new, source)

    def admissible(self, source: str, old: Execution, new: Execution) -> bool:
        """An argument of the wrong type proves nothing, unless just one version rejects it with a `raise`."""
        rejections = sum(bool(outcome.error and outcome.error.own) for outcome in (old, new))
        return rejections == 1 or self.well_typed(source)

    def is_chance(self, source: str, old: Execution, new: Execution) -> bool:
        """Whether the versions only draw other values from the same random seed."""
        return bool(old.seeding or new.seeding) and not differs_for_every_seed(self.old, self.new, source)

    def caveat(self, source: str, old: Execution, new: Execution) -> str:
        return caveat(source, old, new, self.well_typed(source))

    def expose(self, source: str) -> str | None:
        """The plainest variant of the program whose result, as printed, differs."""
        old, new = self.run(source)
        if not (found := disagreement(old, new)):
            return None
        last_resort = None
        for variant in filter(compiles, _variants(source, *found, old, new)):
            environment.sweep()
            before, after = self.run(variant, plain=True)
            texts = describe(before)["text"], describe(after)["text"]
            if not disagreement(before, after) or (
                NARROW.search(" ".join(texts)) and not NARROW.search(source)
            ):
                continue
            if not any("at …" in text or len(text) > 400 for text in texts):
                return variant
            if texts[0] != texts[1] and not all("at …" in text for text in texts):
                last_resort = last_resort or variant
        return last_resort


def _variants(source: str, holder: str, way: list[Step], old: Execution, new: Execution) -> Iterator[str]:
    head, last = split(source)
    lazy = [node for node in (old.value, new.value) if isinstance(node, tuple) and node[0] == "iterator"]
    endless = any(node[2] == CUT for node in lazy)
    drained = f"list(islice({last}, {MAX_ITEMS}))" if endless else f"list({last})"
    if holder:
        name, call = holder, drained if lazy else last
        if holder[0] == "@":
            start, end = (len(last.encode()[: int(edge)].decode()) for edge in holder[1:].split(":"))
            name = fresh_name("subject" if last[end : end + 1] == "." else "argument", source)
            head += f"{name} = {last[start:end]}\n"
            call = call.replace(last, last[:start] + name + last[end:], 1)
        head, last = f"{head}{call}\n", name
    elif lazy and not (endless and way):
        yield head + drained
        if any(item[0] == "iterator" for node in lazy for item in node[1]):
            yield f"{head}[list(group) for group in {last}]"
    yield head + last
    if not isinstance(ast.parse(last, mode="eval").body, ast.Call | ast.Name | ast.Attribute | ast.Subscript):
        last = f"({last})"
    for kind, detail in way:
        if kind == "item":
            yield f"{head}list(islice({last}, {detail + 1}))"
            last = f"next(islice({last}, {detail}, None))"
        elif kind == "attribute":
            whole = {"list": last, "dict": f"dict({last})", "str": f"str({last})", "repr": f"repr({last})"}
            last = whole.get(detail, f"{last}.{detail}")
        else:
            last = f"type({last}).__name__" if kind == "type" else f"{last}[{detail}]"
        yield head + last
    yield f"{head}type({last}).__name__"
    if not re.match(r"(repr|str)\(", last):  # an address's length depends on the machine
        yield f"{head}len({last})"


def present(source: str, names: Names, results: Iterable[Execution], caveat: str = "") -> Witness:
    """The program as `setup`, its imports and definitions, and `call`, the rest."""
    seeding = max((result.seeding for result in results), key=len)
    program = parse(source)
    cut = max(
        (program.span(node)[1] for node in program.tree.body if isinstance(node, DEFINITIONS)), default=0
    )
    setup = [*names.imports(source), *seeding, source[:cut]]
    return Witness(
        setup="\n".join(setup).strip(),
        call=source[cut:].strip(),
        program=source,
        runaway=False,
        caveat=caveat,
    )
