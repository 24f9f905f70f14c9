"""The steps that the host asks for. An instance may take several, and keeps its modules between them.

Each step imports what it alone needs, since most instances live only to run one witness.
"""

import json
from collections.abc import Callable
from typing import Any

from . import STALL_SECONDS, Heartbeat, protocol
from .execute import loader, nondeterminism
from .execute.environment import environment
from .execute.loader import Version
from .execute.programs import Names
from .execute.results import LONG_STEPS, describe, run
from .execute.tracing import Tracer

IMPORT_SECONDS = 8


class Instance:
    def __init__(self, places: dict[str, str], beat: Heartbeat) -> None:
        self.job, self.beat = places["job"], beat
        self.versions: dict[str, Version] = {}
        self.names = Names()
        loader.install(self.job, places["bytecode"])
        environment.install(places["scratch"])

    def version(self, side: str, roots: list[str]) -> Version:
        if side not in self.versions:
            self.versions[side] = Version(self.job, side, roots)
        return self.versions[side]

    def plan(self, request: protocol.PlanRequest) -> protocol.Plan:
        from .plan.definitions import SourceTree
        from .plan.targets import plan
        from .search.mutation_testing import functions_at_risk

        old, new = (SourceTree(f"{self.job}/{side}", request["tests"]) for side in ("old", "new"))
        at_risk = functions_at_risk(old, new, request["changed_tests"])
        return plan(old, new, request["changed"]) | {"at_risk": at_risk}

    def locate(self, request: protocol.LocateRequest) -> dict[str, protocol.Place]:
        from .search.run_call import locate

        return locate(self.job, request["paths"])

    def load(self, request: protocol.LoadRequest) -> protocol.LoadReply:
        self.beat(0, IMPORT_SECONDS)
        version = self.version(request["side"], request["roots"])
        failure = version.failure_to_load(request["module"]) or ""
        return {"failure": failure, "broken": request["module"] in version.broken}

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
        if request["perturbed"]:
            spans = {version.folder + path: within for path, within in request["watched"].items()}
            version.names |= nondeterminism.install(spans)
            environment.salt += 1
            source = nondeterminism.perturbed_program(source)
        self.beat(0, IMPORT_SECONDS)
        version.failure_to_load(request["module"])
        return describe(run(Tracer(version, {}), source, LONG_STEPS, plain=True))

    def mutants(self, request: protocol.MutantsRequest) -> protocol.MutantsReply:
        from .search.mutation_testing import count_kills

        return count_kills(self.version(request["side"], request["roots"]), request, self.beat)


_instance: Instance | None = None


def answer(request: dict[str, Any], beat: Heartbeat) -> str:
    global _instance
    _instance = _instance or Instance(request["places"], beat)
    step: Callable[[Any], object] = getattr(_instance, request["step"])
    try:
        return json.dumps(step(request))
    except MemoryError:
        return json.dumps({"stopped": "it runs out of memory"})
    except BaseException as error:  # judged code shares this interpreter, and can break any part of it
        return json.dumps(
            {"stopped": environment.limit or f"the search broke on {type(error).__name__}: {error}"}
        )
