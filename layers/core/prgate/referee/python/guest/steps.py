"""The steps that the host asks for. An instance may take several, and keeps its modules between them.

Each step imports what it alone needs, since most instances live only to run one witness.
"""

import contextlib
import json
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from . import IMPORT_SECONDS, STALL_SECONDS, Heartbeat, protocol
from .execute import loader, nondeterminism
from .execute.environment import environment
from .execute.loader import Version
from .execute.module_names import names_of
from .execute.programs import WORD, Names
from .execute.results import LONG_STEPS, describe, run
from .execute.snapshots import scrub
from .execute.tracing import Tracer

RUNAWAY_SECONDS = 3  # of CPU without tracing, after which a call counts as one that does not finish


class Instance:
    def __init__(self, places: dict[str, str], beat: Heartbeat, *, is_application: bool) -> None:
        self.job, self.beat, self.is_application = places["job"], environment.watch(beat), is_application
        self.versions: dict[str, Version] = {}
        self.names = Names()
        loader.install(self.job, places["bytecode"])
        environment.install(places["scratch"])

    def version(self, side: str, roots: list[str]) -> Version:
        if side not in self.versions:
            self.versions[side] = Version(self.job, side, roots, is_application=self.is_application)
        return self.versions[side]

    def plan(self, request: protocol.PlanRequest) -> protocol.Plan:
        from .plan.definitions import SourceTree
        from .plan.stale_imports import stale_imports
        from .plan.targets import Planner
        from .search.mutation_testing import functions_at_risk
        from .structure.findings import structural_findings

        old, new = (SourceTree(f"{self.job}/{side}", request["tests"]) for side in ("old", "new"))
        changed = request["changed"]
        planner = Planner(old, new, changed)
        if only := request.get("only"):
            targets = planner.plan_only(only)
            return protocol.Plan(
                targets=targets, skipped=[], modules=[], stale_imports=[], at_risk=[], findings=[]
            )
        return protocol.Plan(
            targets=planner.plan(),
            skipped=planner.skipped,
            modules=planner.modules,
            stale_imports=stale_imports(old, new, changed),
            at_risk=functions_at_risk(old, new, request["changed_tests"]),
            findings=structural_findings((old.outline(was), new.outline(now)) for was, now in changed),
        )

    def locate(self, request: protocol.LocateRequest) -> dict[str, protocol.Place]:
        from .search.run_call import locate

        return locate(self.job, request["paths"])

    def load(self, request: protocol.LoadRequest) -> protocol.LoadReply:
        self.beat(0, IMPORT_SECONDS)
        version = self.version(request["side"], request["roots"])
        failure = version.failure_to_load(request["module"], request.get("names", ())) or ""
        reply = protocol.LoadReply(failure=failure, broken=request["module"] in version.broken)
        printed = scrub(environment.output.decode(errors="replace"))
        return reply | {"printed": printed} if printed else reply

    def obstacle(self, request: protocol.ObstacleRequest) -> protocol.ObstacleReply:
        """Why no call can reach the target, if its signature or those of its callers already show that."""
        self.beat(0, IMPORT_SECONDS)
        return {"obstacle": _missing_dependency(self.versions[request["side"]], request["target"])}

    def seeds(self, request: protocol.SeedsRequest) -> protocol.SeedsReply:
        from .generate.signatures import PublicApi
        from .seeds.recorder import record_seeds

        self.names = Names(request["names"])
        api = PublicApi(self.versions[request["side"]], self.names, request["tests"])
        return {"seeds": record_seeds(api, request, self.beat), "names": self.names.table}

    def search(self, request: protocol.SearchRequest) -> protocol.SearchReply:
        from .generate.signatures import PublicApi
        from .search.fuzzer import Search
        from .search.target import Target

        self.names.table |= request["names"]
        both = [self.versions["old"], self.versions["new"]]
        self.beat(0, IMPORT_SECONDS)
        for version in both:
            if version.uses_stand_ins and (obstacle := _missing_dependency(version, request["target"])):
                return {
                    "witnesses": [],
                    "disagreements": 0,
                    "inputs": 0,
                    "obstacle": obstacle,
                    "lacking": "",
                    "names": {},
                }
            _resolve_imports(version, request["target"])
            self.names.bind(version)
        api = PublicApi(both[0], self.names, request["tests"])
        search = Search(Target(request["target"], both), api, self.beat, dict(request["skip"]))
        return search.run(request["seeds"], request["work"])

    def call(self, request: protocol.CallRequest) -> protocol.CallReply:
        from .search.run_call import try_call

        self.beat(0, STALL_SECONDS * 3)
        return try_call([self.versions["old"], self.versions["new"]], request)

    def confirm(self, request: protocol.ConfirmRequest) -> protocol.ConfirmReply:
        """Runs a witness as it will be pasted, with nothing else in the instance."""
        version, source = self.version(request["side"], request["roots"]), request["source"]
        # A module that was left out might change the result. Importing a whole application is slow, so
        # only one of a function's two runs does it. A witness about an import needs it in both.
        version.defers_imports &= request["perturbed"] and bool(request["watched"])
        if request["perturbed"]:
            spans = {version.folder + path: within for path, within in request["watched"].items()}
            version.names |= nondeterminism.install(spans)
            environment.salt += 1
            source = nondeterminism.perturbed_program(source)
        self.beat(0, IMPORT_SECONDS)
        if request["runaway"]:
            self._wait_for_the_end()
        if request["preload"]:
            version.failure_to_load(request["module"])
        if request["perturbed"]:
            nondeterminism.pretend_to_be_linux()
        steps = None if request["runaway"] else LONG_STEPS
        return describe(run(Tracer(version, {}), source, steps, plain=True))

    def _wait_for_the_end(self) -> None:
        """Only CPU time stops the run. Each import starts that time anew, so a large package is no hang."""

        def find_spec(*_: object) -> None:
            self.beat(0, RUNAWAY_SECONDS)

        find_spec()
        sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
        environment.let_time_pass()

    def mutants(self, request: protocol.MutantsRequest) -> protocol.MutantsReply:
        from .search.mutation_testing import count_kills

        return count_kills(self.version(request["side"], request["roots"]), request, self.beat)


def _missing_dependency(version: Version, target: protocol.PlannedTarget) -> str:
    from .execute.type_hints import missing_dependency

    def lack(module: str, name: str) -> str:
        version.activate()
        return version.failure_to_load(module) or missing_dependency(vars(sys.modules[module]), name)

    version.activate()
    if (
        target["spans"][version.name]
        and target["module"] in version.own_modules()
        and (own := lack(target["module"], target["name"]))
    ):
        return own
    reasons = []
    for module, name in target["entries"]:
        reasons.append(lack(module, name))
        if not reasons[-1]:
            return ""
    return reasons[0]


def _resolve_imports(version: Version, target: protocol.PlannedTarget) -> None:
    """Runs the deferred imports that the target names, since the search takes inputs from their constants."""
    version.activate()
    if guard := names_of(getattr(sys.modules.get(target["module"]), "__dict__", {})):
        for _, text in target["source"][version.name]:
            for word in WORD.findall(text):
                with contextlib.suppress(Exception):  # a call that needs it will fail in the same way
                    guard.resolve(word)


_instance: Instance | None = None


def answer(request: dict[str, Any], beat: Heartbeat) -> str:
    global _instance
    _instance = _instance or Instance(request["places"], beat, is_application=request["application"])
    step: Callable[[Any], object] = getattr(_instance, request["step"])
    try:
        return json.dumps(step(request))
    except MemoryError:
        return json.dumps({"stopped": "it runs out of memory"})
    except BaseException as error:  # judged code shares this interpreter, and can break any part of it
        return json.dumps(
            {"stopped": environment.limit or f"{protocol.BROKE}{type(error).__name__}: {error}"}
        )
