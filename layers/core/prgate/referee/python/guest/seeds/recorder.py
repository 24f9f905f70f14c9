"""Runs the tests and doctests that mention the targets, and records their calls as programs."""

import ast
import collections
import contextlib
import doctest
import functools
import inspect
import itertools
from collections.abc import Iterator
from types import FrameType
from typing import Any

from .. import STALL_SECONDS, Heartbeat
from ..execute.environment import environment
from ..execute.tracing import Tracer
from ..generate.dictionary import words_for
from ..generate.signatures import PublicApi
from ..protocol import PlannedTarget, SeedsRequest
from .selection import choose_tests
from .slicer import Slicer
from .suite import Case, Suite

MAX_TARGETS = 20
MAX_DOCTESTS = 12
MAX_SEEDS = 100
MAX_PER_SITE = 60
CASE_STEPS = 30_000
CASE_COST = 300
TOTAL_STEPS = 500_000
ENOUGH_STEPS, ENOUGH_SEEDS = 200_000, 10  # it stops early once each target has this many on changed lines
LOADING = 0  # the unit of work between two tests, when files are imported
LOAD_SECONDS = 6


class Recorder:
    def __init__(self, api: PublicApi, suite: Suite, targets: list[PlannedTarget]) -> None:
        self.api, self.suite, self.targets = api, suite, targets
        self.side = api.version.name
        # For each target, by call site: first the calls that enter it, then those that come near.
        self.seeds: list[tuple[dict[object, list[str]], ...]] = [({}, {}) for _ in targets]
        self.on_changed_lines: list[set[str]] = [set() for _ in targets]  # from the tests that got there
        self.made: dict[object, str] = {}
        self.visits: collections.Counter[object] = collections.Counter()

    def start_case(self) -> None:
        self.made.clear()
        self.visits.clear()

    def end_case(self, tracer: Tracer) -> None:
        lines = {(file, line) for file, _, line in tracer.arcs}
        for target, programs in zip(self.targets, self.on_changed_lines, strict=True):
            file = self.api.version.folder + target["paths"][self.side]
            if any((file, line) in lines for line in target["lines"][self.side]):
                programs.update(self.made.values())

    def on_enter(self, frame: FrameType, watched: bool) -> None:
        if not watched or not (caller := self._test_frame(frame)):
            return
        site = (caller.f_code.co_filename, caller.f_code.co_firstlineno, caller.f_lasti)
        self.visits[site, frame.f_code.co_firstlineno] += 1
        visit = self.visits[site, frame.f_code.co_firstlineno]
        if visit > 16 or visit & (visit - 1):  # of the turns of a loop, the 1st, 2nd, 4th and so on
            return
        path, line = (
            frame.f_code.co_filename.removeprefix(self.api.version.folder),
            frame.f_code.co_firstlineno,
        )
        for target, seeds in zip(self.targets, self.seeds, strict=True):
            if not any(first <= line <= last for first, last in target["nearby"][self.side].get(path, ())):
                continue
            inside = any(first <= line <= last for first, last in target["spans"][self.side])
            kept = seeds[not (inside and path == target["paths"][self.side])].setdefault(site, [])
            if len(kept) < (MAX_PER_SITE if inside else 3):
                if (site, visit) not in self.made:
                    self.made[site, visit] = ""
                    with contextlib.suppress(Exception):
                        self.made[site, visit] = Slicer(self.api, self.suite).program(caller)
                if (program := self.made[site, visit]) and program not in kept:
                    kept.append(program)

    def _test_frame(self, frame: FrameType | None) -> FrameType | None:
        """The frame of the tests' that made the outermost call into the repository."""
        found, inside = None, False
        while frame:
            file = frame.f_code.co_filename
            if file in self.api.tests or file in self.suite.trees:
                found, inside = frame if inside else found, False
            elif self.api.version.owns(file):
                inside = True
            frame = frame.f_back
        return found

    def chosen(self) -> list[list[str]]:
        """Each target's seeds: one from every call site, before a second from any."""
        chosen = []
        for (entering, near), first in zip(self.seeds, self.on_changed_lines, strict=True):
            turns = [itertools.chain(*itertools.zip_longest(*sites.values())) for sites in (entering, near)]
            best, rest = ([program for program in turn if program] for turn in turns)
            best.sort(key=first.__contains__, reverse=True)
            chosen.append(list(dict.fromkeys([*best, *rest[:20]]))[:MAX_SEEDS])
        return chosen


def record_seeds(api: PublicApi, request: SeedsRequest, beat: Heartbeat) -> list[list[str]]:
    version, targets = api.version, request["targets"]
    version.activate()
    suite = Suite(version, request["suite"])
    recorder = Recorder(api, suite, targets)
    watched: dict[str, list[tuple[int, int]]] = {}
    for target in targets:
        for path, spans in target["nearby"][version.name].items():
            watched.setdefault(path, []).extend(spans)
    tracer = Tracer(version, watched)
    tracer.on_enter = recorder.on_enter
    work = 0
    skip = dict(request["skip"])
    tests = [] if LOADING in skip else choose_tests(suite, targets[:MAX_TARGETS], request["known"])
    cases = itertools.chain(_doctests(api, suite, targets), suite.cases(tests))
    beat(LOADING, LOAD_SECONDS)
    for unit, case in enumerate(cases, 1):
        has_enough = work > ENOUGH_STEPS and min(map(len, recorder.on_changed_lines)) >= ENOUGH_SEEDS
        if has_enough or work > TOTAL_STEPS or not beat(unit, STALL_SECONDS):
            break
        if unit in skip:
            continue
        recorder.start_case()
        environment.reset()
        tracer.start(CASE_STEPS)
        with contextlib.suppress(BaseException):
            case()
        tracer.stop()
        recorder.end_case(tracer)
        work += max(tracer.steps, 0) + CASE_COST + 2 * sum(map(len, recorder.made.values()))
        beat(LOADING, LOAD_SECONDS)
    return recorder.chosen()


def _doctests(api: PublicApi, suite: Suite, targets: list[PlannedTarget]) -> Iterator[Case]:
    seen: set[str] = set()
    for target in targets:
        words, texts = words_for(target), []
        for name in dict.fromkeys([target["module"], *(module for module, _ in target["entries"])]):
            if module := api.version.own_modules().get(name):
                things = [module, *(thing for thing in list(vars(module).values()) if api.is_ours(thing))]
                things += [
                    member for thing in things if isinstance(thing, type) for member in vars(thing).values()
                ]
                for thing in things:
                    text = getattr(thing, "__doc__", None)
                    if isinstance(text, str) and ">>>" in text and any(word in text for word in words):
                        texts.append(
                            (
                                getattr(thing, "__name__", "") not in words,
                                text,
                                inspect.getmodule(thing) or module,
                            )
                        )
        for _, text, home in sorted(texts, key=lambda found: found[0])[:MAX_DOCTESTS]:
            if text not in seen:
                seen.add(text)
                with contextlib.suppress(ValueError, SyntaxError):
                    file = f"{api.version.folder}<doctest {len(seen)}>"
                    examples = doctest.DocTestParser().get_examples(text)
                    suite.trees[file] = ast.parse("".join(example.source for example in examples))
                    yield functools.partial(
                        _run_examples, suite.trees[file], file, vars(home) | {"__name__": "__main__"}
                    )


def _run_examples(tree: ast.Module, file: str, scope: dict[str, Any]) -> None:
    for statement in tree.body:
        with contextlib.suppress(Exception):
            exec(compile(ast.Module([statement], []), file, "exec", dont_inherit=True), scope)
