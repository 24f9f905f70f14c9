"""The steps that the host asks for. An instance may take several, and keeps its modules between them.

Each step imports what it alone needs, since most instances live only to run one witness.
"""

import json
from collections.abc import Callable
from typing import Any

from . import STALL_SECONDS, Beat, shaking, versions
from .programs import Names
from .running import PATIENT_STEPS, account, run
from .tracing import Tracer
from .versions import Version
from .world import world

IMPORT_SECONDS = 8

Message = dict[str, Any]


class Instance:
    def __init__(self, places: dict[str, str], beat: Beat) -> None:
        self.job, self.beat = places["job"], beat
        self.versions: dict[str, Version] = {}
        self.names = Names()
        versions.install(self.job, places["bytecode"])
        world.install(places["scratch"])

    def version(self, side: str, roots: list[str]) -> Version:
        if side not in self.versions:
            self.versions[side] = Version(self.job, side, roots)
        return self.versions[side]

    def plan(self, request: Message) -> Message:
        from .outline import Sources
        from .plan import plan
        from .weakening import functions_at_risk

        old, new = (Sources(f"{self.job}/{side}", request["tests"]) for side in ("old", "new"))
        at_risk = functions_at_risk(old, new, request["changed_tests"])
        return plan(old, new, request["changed"]) | {"at_risk": at_risk}

    def place(self, request: Message) -> Message:
        from .trying import place_calls

        return place_calls(self.job, request["paths"])

    def load(self, request: Message) -> Message:
        self.beat(0, IMPORT_SECONDS)
        version = self.version(request["side"], request["roots"])
        failure = version.failure_to_load(request["module"]) or ""
        return {"failure": failure, "broken": request["module"] in version.broken}

    def harvest(self, request: Message) -> Message:
        from .api import Api
        from .harvest import harvest

        self.names = Names(request["names"])
        api = Api(self.versions[request["side"]], self.names, request["tests"])
        return {"seeds": harvest(api, request, self.beat), "names": self.names.table}

    def search(self, request: Message) -> Message:
        from .api import Api
        from .search import Search
        from .target import Target

        self.names.table |= request["names"]
        both = [self.versions["old"], self.versions["new"]]
        self.beat(0, IMPORT_SECONDS)
        for version in both:
            self.names.bind(version)
        api = Api(both[0], self.names, request["tests"])
        search = Search(Target(request["target"], both), api, self.beat, dict(request["skip"]))
        return search.run(request["seeds"], request["work"]) | {"names": self.names.table}

    def attempt(self, request: Message) -> Message:
        from .trying import try_call

        self.beat(0, STALL_SECONDS * 3)
        return try_call([self.versions["old"], self.versions["new"]], request)

    def confirm(self, request: Message) -> Message:
        """Runs a witness as it will be pasted, with nothing else in the instance."""
        version, source = self.version(request["side"], request["roots"]), request["source"]
        if request["shaken"]:
            spans = {version.folder + path: within for path, within in request["watched"].items()}
            version.names |= shaking.install(spans)
            world.salt += 1
            source = shaking.shaken_program(source)
        self.beat(0, IMPORT_SECONDS)
        version.failure_to_load(request["module"])
        return account(run(Tracer(version, {}), source, PATIENT_STEPS, plain=True))

    def kills(self, request: Message) -> Message:
        from .weakening import count_kills

        return count_kills(self.version(request["side"], request["roots"]), request, self.beat)


_instance: Instance | None = None


def answer(request: Message, beat: Beat) -> str:
    global _instance
    _instance = _instance or Instance(request["places"], beat)
    step: Callable[[Message], Message] = getattr(_instance, request["step"])
    try:
        return json.dumps(step(request))
    except MemoryError:
        return json.dumps({"stopped": "it runs out of memory"})
    except BaseException as error:  # judged code shares this interpreter, and can break any part of it
        return json.dumps({"stopped": world.limit or f"the search broke on {type(error).__name__}: {error}"})
