"""Leads a job through its steps, outside the sandbox, and decides which step gets a fresh instance.

The plan is made before any judged code has run. Every later reply may have been written by that code.
"""

import time
from contextlib import suppress
from typing import Any

from prgate.domain.errors import RefereeError
from prgate.domain.runner import JOB_FORMAT, Job
from prgate.referee.sandbox.process import Stopped
from prgate.referee.sandbox.workspace import Workspace

WORK = 2_000_000  # counted steps for one function; several get less each
RETRIES = 2
OUT_OF_TIME = "the time budget ran out before its turn"

Message = dict[str, Any]


def conduct(job: Job, workspace: Workspace) -> Message:
    if job.request.get("format") != JOB_FORMAT:
        raise RefereeError("The job was written for another version of the referee")
    conductor = Conductor(workspace, dict(job.request), job.seconds)
    return {"format": JOB_FORMAT} | (conductor.try_calls() if "calls" in job.request else conductor.examine())


def part(reply: object, name: str, kind: type) -> Any:
    if not isinstance(reply, dict) or type(reply.get(name)) is not kind:
        raise Stopped("its reply could not be read")
    if kind is int and not 0 <= reply[name] < 10**9:
        raise Stopped("its reply could not be read")
    return reply[name][:20_000] if kind is str else reply[name]


class Conductor:
    def __init__(self, workspace: Workspace, request: Message, seconds: float) -> None:
        self.workspace, self.request = workspace, request
        self.deadline = time.monotonic() + seconds
        self.loaded: list[str] | None = None  # the roots that the present instance imports from
        self.witnessed: list[str] = []  # one function's witness often passes through the next
        self.failures: dict[tuple[str, ...], str] = {}
        self.broken: set[tuple[str, ...]] = set()  # of those, the ones that are the code's own fault

    def examine(self) -> Message:
        try:
            plan = self._ask("plan", 1, **self.request)
        except Stopped as stopped:
            skipped = [
                [new or old, "", f"it could not be read: {stopped}"] for old, new in self.request["changed"]
            ]
            plan = {"targets": [], "skipped": skipped, "modules": [], "at_risk": []}
        functions = [_not_run(*skipped) for skipped in plan["skipped"]]
        findings: list[Message] = []
        targets = plan["targets"]
        work = int(WORK / min(max(len(targets), 1) ** 0.5, 5))
        waiting = len(targets) + len(plan["at_risk"])
        for roots in dict.fromkeys(tuple(target["roots"]) for target in targets):
            group = [target for target in targets if tuple(target["roots"]) == roots]
            (seeds, names), self.witnessed = self._harvest(group), []
            for target, own in zip(group, seeds, strict=True):
                function, finding = self._judge(target, own, names, work, waiting)
                functions.append(function)
                findings += [finding] if finding else []
                waiting -= 1
        for module in plan["modules"]:
            if finding := self._broken_import(module):
                place = {"path": module["path"], "name": "<module>"}
                functions = [function for function in functions if not place.items() <= function.items()]
                functions.append(place | {"status": "differs", "inputs": 1})
                findings.append(place | finding)
        for function in plan["at_risk"]:
            findings += self._weakened(function, waiting)
            waiting -= 1
        return {"functions": functions, "findings": findings}

    def try_calls(self) -> Message:
        calls, trials = self.request["calls"], []
        for number, call in enumerate(calls):
            try:
                self._restart()
                place = self._ask("place", 1, paths=[call["path"]])[call["path"]]
                self._load(place, ["old", "new"])
                reply = self._ask("attempt", len(calls) - number, **call, **place)
                if failure := part(reply, "failure", str):
                    raise Stopped(failure)
                witness = part(reply, "witness", dict)
                if not (results := self._confirm(place | {"watched": {"old": {}, "new": {}}}, witness)):
                    raise Stopped("its result is not the same from run to run")
                differs = results.pop("differs") and part(reply, "differs", bool)
                expected = {name: part(reply, name, bool) for name in ("old_as_expected", "new_as_expected")}
                trials.append(results | expected | {"differs": differs})
            except Stopped as stopped:
                trials.append({"not_run": str(stopped)})
        return {"trials": trials}

    def _ask(self, step: str, waiting: int, /, **request: Any) -> Message:
        """`waiting` is how many have yet to run. One may take more than its share, but never all."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise Stopped(OUT_OF_TIME)
        try:
            return self.workspace.ask(step, left / min(waiting, 3), **request)
        except Stopped:
            self.loaded = None
            raise

    def _restart(self) -> None:
        self.workspace.restart()
        self.loaded = None

    def _load(self, place: Message, sides: list[str]) -> None:
        if self.loaded not in (None, place["roots"]):
            self._restart()
        for side in sides:
            key = (side, place["module"], *place["roots"])
            if key not in self.failures:
                try:
                    reply = self._ask("load", 3, side=side, module=place["module"], roots=place["roots"])
                    self.loaded = place["roots"]
                    if not (failure := part(reply, "failure", str)):
                        continue
                    self.broken |= {key} if part(reply, "broken", bool) else set()
                except Stopped as stopped:
                    failure = str(stopped) if str(stopped) == OUT_OF_TIME else f"{stopped} as it is imported"
                self.failures[key] = failure
            raise Stopped(self.failures[key])

    def _persist(
        self, step: str, waiting: int, places: list[Message], sides: list[str], /, **request: Any
    ) -> Message:
        """When one input or test ends the instance, the step is taken again without it."""
        skip: dict[int, str] = {}
        while True:
            for place in places:
                self._load(place, sides)
            try:
                return self._ask(
                    step, waiting, skip=list(skip.items()), tests=self.request["tests"], **request
                )
            except Stopped as stopped:
                if len(skip) == RETRIES or stopped.unit is None or stopped.unit in skip:
                    raise
                skip[stopped.unit] = str(stopped)

    def _harvest(self, targets: list[Message]) -> tuple[list[list[str]], Message]:
        """Seeds from the old version's tests, and from those that the change brings."""
        seeds: list[list[str]] = [[] for _ in targets]
        names: Message = {}
        brought = [path for _, path in self.request["changed_tests"] if path]
        for side, suite in (("old", self.request["tests"]), ("new", brought)):
            usable = [one for one in targets if (side == "old" or suite) and self._loads(_place(one), side)]
            if usable:
                try:
                    options = {"side": side, "suite": suite, "known": "old" if side == "new" else None}
                    reply = self._persist(
                        "harvest",
                        4,
                        [_place(one) for one in usable],
                        [side],
                        targets=usable,
                        names=names,
                        **options,
                    )
                    names = part(reply, "names", dict)
                    for target, found in zip(usable, part(reply, "seeds", list), strict=False):
                        seeds[targets.index(target)][:0] = found if isinstance(found, list) else []
                except Stopped:
                    pass  # the search can do without
                self._restart()  # tests leave things behind
        return seeds, names

    def _loads(self, place: Message, side: str) -> bool:
        try:
            self._load(place, [side])
        except Stopped:
            return False
        return True

    def _broken_import(self, place: Message) -> Message | None:
        """A module that used to import and no longer does. The import is the witness."""
        name = place["module"]
        is_broken = not self._loads(place, "new") and ("new", name, *place["roots"]) in self.broken
        if is_broken and self._loads(place, "old"):
            witness = {"setup": "", "call": f"import {name}\n{name}.__name__"}
            with suppress(Stopped):
                results = self._confirm(place | {"watched": {"old": {}, "new": {}}}, witness)
                if results and results.pop("differs"):
                    return results | {"kind": "behaviour-change", "disagreements": 1}
        return None

    def _judge(
        self, target: Message, seeds: list[str], names: Message, work: int, waiting: int
    ) -> tuple[Message, Message | None]:
        place = {"path": _path(target), "name": target["name"]}
        try:
            # Only a function's lines show whether another's witness has anything to do with it.
            seeds = [*self.witnessed[-5:], *seeds] if target["kind"] == "function" else seeds
            request = {"target": target, "seeds": seeds, "names": names, "work": work}
            reply = self._persist("search", waiting, [_place(target)], ["old", "new"], **request)
            inputs, disagreements = part(reply, "inputs", int), part(reply, "disagreements", int)
            for witness in part(reply, "witnesses", list)[:4]:
                results = self._confirm(target | _place(target), witness)
                if results and results.pop("differs"):
                    self.witnessed.append(part(witness, "program", str))
                    names |= part(reply, "names", dict)
                    line = min(
                        target["lines"]["new"] or [span[0] for span in target["spans"]["new"]], default=None
                    )
                    evidence = {"kind": "behaviour-change", "line": line, "disagreements": disagreements}
                    return place | {
                        "status": "differs",
                        "inputs": max(inputs, disagreements),
                    }, place | evidence | results
            if obstacle := part(reply, "obstacle", str):
                raise Stopped(obstacle)
        except Stopped as stopped:
            return _not_run(**place, reason=str(stopped)), None
        return place | {"status": "no-difference", "inputs": inputs}, None

    def _confirm(self, place: Message, witness: object) -> Message | None:
        """Each version twice, each time alone in a fresh instance. None if either disagrees with itself."""
        setup, call = part(witness, "setup", str), part(witness, "call", str)
        keys, texts = [], []
        for side in ("old", "new"):
            for shaken in (False, True):
                self._restart()
                where = {
                    "roots": place["roots"],
                    "module": place["module"],
                    "watched": place["watched"][side],
                }
                try:
                    reply = self._ask(
                        "confirm", 1, side=side, shaken=shaken, source=f"{setup}\n{call}", **where
                    )
                finally:
                    self._restart()
                keys.append(part(reply, "key", str))
                texts.append(part(reply, "text", str))
                if part(reply, "limit", str) or (shaken and keys[-1] != keys[-2]):
                    return None
        return {
            "setup": setup,
            "call": call,
            "before": texts[0],
            "after": texts[2],
            "differs": keys[0] != keys[2],
        }

    def _weakened(self, function: Message, waiting: int) -> list[Message]:
        replies = []
        try:
            for side in ("old", "new"):
                self._restart()
                replies.append(self._persist("kills", waiting, [function], [side], side=side, **function))
            before, after = (part(reply, "noticed", dict) for reply in replies)
            # A test that could not be run here might have noticed.
            if part(replies[1], "unusable", int) > part(replies[0], "unusable", int):
                return []
        except Stopped:
            return []
        shared = [mutant for mutant in before if mutant in after]
        lost = [mutant for mutant in shared if before[mutant] and not after[mutant]]
        counts = [sum(bool(noticed[mutant]) for mutant in shared) for noticed in (before, after)]
        if counts[1] >= counts[0]:
            return []
        was, now = (f"the tests tell apart {count} of {len(shared)} mutants" for count in counts)
        place = {name: function[name] for name in ("path", "name", "line")}
        detail = (
            "No longer noticed: " + "; ".join(lost[:3]) + (f"; and {len(lost) - 3} more" if lost[3:] else "")
        )
        return [place | {"kind": "weakened-tests", "before": was, "after": now, "detail": detail}]


def _path(target: Message) -> str:
    return str(target["paths"]["new"] or target["paths"]["old"])


def _place(target: Message) -> Message:
    """The module that must load in both versions: that of the nearest public name."""
    return {"module": target["entries"][0][0], "roots": target["roots"]}


def _not_run(path: str, name: str, reason: str) -> Message:
    return {"path": path, "name": name, "status": "not-run", "reason": reason}
