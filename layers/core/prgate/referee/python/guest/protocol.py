"""The JSON that the engine, outside the sandbox, exchanges with the steps inside it.

A reply that was made after judged code ran may be forged, so the engine checks each field as it reads it.
"""

from typing import Literal, NotRequired, TypedDict

Spans = list[tuple[int, int]]  # first and last lines
SpansByPath = dict[str, Spans]
NameTable = dict[str, list[str]]  # for each name that a program may use: its module and attribute
Skips = list[tuple[int, str]]  # the inputs or tests that ended an earlier instance, and how

# The reasons for stopping a run that mean that the code does not return, and how a witness shows each.
RUNAWAYS = {
    "it does not finish": "does not finish",
    "it runs out of memory": "runs out of memory",
    "it recurses too deeply": "raises RecursionError: maximum recursion depth exceeded",
    "it floods the output": "prints more than 64 KB without returning",
    "it sleeps or waits": "sleeps for more than 10 minutes",
}
MODULE = "<module>"  # the name of a file's own statements
NOT_COMPARED = "statements outside any function are not compared"
NEEDS_MODULE = "it needs the module "  # and then its name
BROKE = "the search broke on "


class Place(TypedDict):
    module: str
    roots: list[str]  # the folders that must be on `sys.path` to import it


class ChangedModule(Place):
    path: str


class CheckedModule(ChangedModule):
    """A changed module whose import is tried."""

    only_bodies_changed: bool  # of its functions
    new_imports: list[str]  # the names that they bind


class StaleImport(ChangedModule):
    """A module that may still import something that is gone."""

    line: int
    statement: str  # an absolute import that would fail for the same reason


class StructuralFinding(TypedDict):
    kind: Literal["swallowed-error", "widened-catch", "removed-branch"]
    path: str
    name: str
    line: int | None
    before: str
    after: str
    detail: str


class FunctionAtRisk(ChangedModule):
    """A function whose tests may have been weakened."""

    name: str
    line: int


class PlannedTarget(Place):
    """A changed function, class, class attribute or module. Each dict has the keys "old" and "new"."""

    name: str
    kind: str
    paths: dict[str, str]
    spans: dict[str, Spans]
    lines: dict[str, list[int]]  # that changed
    source: dict[str, list[tuple[int, str]]]  # each piece's first line and text
    header_changed: bool
    inserts: bool  # the new version has more statements somewhere
    values: list[str]  # the source of what changed in the constants that it reads
    reads: list[str]  # for a module, the public names that its changed statements set
    alone: bool  # it is the change's only target
    entries: list[list[str]]  # the module and name of each public way to it, the nearest first
    watched: dict[str, SpansByPath]  # itself and its callers, whose lines guide the search
    nearby: dict[str, SpansByPath]  # those and the rest of its class, whose calls are recorded as seeds


class PlanRequest(TypedDict):
    changed: list[list[str]]  # each file's old and new path
    changed_tests: list[list[str]]
    tests: list[str]
    application: NotRequired[bool]  # it imports a framework, so imports are deferred
    new_cycles: NotRequired[list[str]]  # an application's files that gain an import which leads back to them
    only: NotRequired[list[list[str]]]  # the paths and names of the functions to run again


class Plan(TypedDict):
    targets: list[PlannedTarget]
    skipped: list[list[str]]  # path, name and reason
    modules: list[CheckedModule]
    stale_imports: list[StaleImport]
    at_risk: list[FunctionAtRisk]
    findings: list[StructuralFinding]


class LocateRequest(TypedDict):
    paths: list[str]


class LoadRequest(Place):
    side: str
    names: NotRequired[list[str]]  # imports that must not be deferred


class LoadReply(TypedDict):
    failure: str
    broken: bool  # the failure is the code's own, and would happen on any machine
    printed: NotRequired[str]  # as it was imported


class ObstacleRequest(TypedDict):
    side: str
    target: PlannedTarget


class ObstacleReply(TypedDict):
    obstacle: str


class RetriedRequest(TypedDict):
    """The engine fills these in, on each try of a step that runs many inputs or tests."""

    skip: Skips
    tests: list[str]


class SeedsRequest(RetriedRequest):
    side: str
    suite: list[str]  # the test files to choose from
    known: str | None  # the side whose tests have been run already
    targets: list[PlannedTarget]
    names: NameTable


class SeedsReply(TypedDict):
    seeds: list[list[str]]  # programs, for each target
    names: NameTable


class SearchRequest(RetriedRequest):
    target: PlannedTarget
    seeds: list[str]
    names: NameTable
    work: int


class Witness(TypedDict):
    setup: str
    call: str
    program: str  # without its imports, to be a seed for the next target
    runaway: bool  # one version does not return
    caveat: str  # why no working caller could pass this input; empty if one could


class SearchReply(TypedDict):
    witnesses: list[Witness]
    disagreements: int
    inputs: int
    obstacle: str  # why finding no witness does not mean that the versions agree
    lacking: str  # the missing module that stopped some inputs, as a reason
    names: NameTable


class CallRequest(Place):
    setup: str
    call: str
    expected: str


class CallReply(TypedDict):
    failure: str
    witness: NotRequired[Witness]
    differs: NotRequired[bool]
    old_as_expected: NotRequired[bool]
    new_as_expected: NotRequired[bool]


class ConfirmRequest(LoadRequest):
    source: str
    perturbed: bool  # with another set order, and other hashes and addresses
    watched: SpansByPath
    runaway: bool  # with no limit on steps, to see whether it returns at all
    preload: bool  # the module is imported first, so what it prints then is not seen


class ConfirmReply(TypedDict):
    text: str  # for people
    key: str  # for comparing
    limit: str


class MutantsRequest(FunctionAtRisk, RetriedRequest):
    side: str


class MutantsReply(TypedDict):
    noticed: dict[str, bool]  # by a test, for each mutant
    unusable: int  # tests that could not be run
