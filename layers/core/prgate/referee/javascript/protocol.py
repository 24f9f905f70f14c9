"""The request of a JavaScript job. The guest's side of these types is in `guest/protocol.ts`."""

from typing import Any, Literal, NotRequired, TypedDict

Side = Literal["old", "new"]
SIDES: tuple[Side, Side] = ("old", "new")
MODULE = "<module>"  # the name for a file's top-level statements

# A declared type as JSON, with a "kind". The kinds are listed in `guest/protocol.ts`.
TypeJson = dict[str, Any]


class ModuleSpec(TypedDict):
    source: int  # an index into the request's `sources`
    probed: NotRequired[int]
    imports: dict[str, str]
    test: NotRequired[bool]


class EntrySpec(TypedDict):
    module: str
    name: str
    members: list[str]  # the way from the export to the target


class Constants(TypedDict):
    strings: list[str]
    numbers: list[float]
    patterns: list[str]
    names: list[str]
    keys: list[str]


class ProbeRange(TypedDict):
    start: int
    end: int
    changed: list[int]
    goals: list[int]


class TargetSpec(TypedDict):
    path: str
    name: str
    line: int | None
    probes: dict[Side, ProbeRange]
    always: bool
    readsMore: bool
    entries: list[EntrySpec]
    near: Constants
    far: Constants


class TestSpec(TypedDict):
    side: Side
    path: str
    effects: list[str]


class PlanSpec(TypedDict):
    modules: dict[Side, dict[str, ModuleSpec]]
    targets: list[TargetSpec]
    tests: list[TestSpec]
    probes: int
    exports: dict[str, TypeJson]
    types: dict[str, TypeJson]
    hidden: list[str]
    adapted: list[str]
    internal: list[str]


class ImportCheck(TypedDict):
    path: str  # the changed file that the result is reported for
    module: str  # the file to import: that one, or an unchanged one that imports it


class JavaScriptRequest(TypedDict):
    plan: PlanSpec
    sources: list[str]  # names in the job's files. Those under compile/ go through esbuild
    imports: list[ImportCheck]
