"""Takes a Python job through its steps, from outside the sandbox.

The plan is made before any judged code has run. Every later reply may have been written by that code.
"""

from contextlib import suppress
from dataclasses import asdict
from typing import Any, cast

from prgate.domain.runner import Job
from prgate.referee.protocol import FindingRow, FunctionRow, JobReply, TrialRow, not_run
from prgate.referee.python.confirmation import confirm
from prgate.referee.python.guest.protocol import (
    ChangedModule,
    FunctionAtRisk,
    LocateRequest,
    MutantsRequest,
    NameTable,
    Place,
    Plan,
    PlannedTarget,
    PlanRequest,
    SearchRequest,
    SeedsRequest,
)
from prgate.referee.python.session import SIDES, GuestSession, field
from prgate.referee.runtimes.build import prepare
from prgate.referee.runtimes.build_cache import BuildCache
from prgate.referee.runtimes.child import StoppedError
from prgate.referee.runtimes.workspace import Workspace, open_workspace

WORK = 2_000_000  # counted steps for one function; several get less each


def run(job: Job, cache: BuildCache | None) -> JobReply:
    with open_workspace(job, prepare(cache) if cache else None) as workspace:
        return run_in(workspace, job)


def run_in(workspace: Workspace, job: Job) -> JobReply:
    session = GuestSession(workspace, job.seconds)
    if "calls" in job.request:
        calls = job.request["calls"]
        return {"trials": [_try_call(session, call, len(calls) - done) for done, call in enumerate(calls)]}
    return Examination(session, cast("PlanRequest", job.request)).run()


class Examination:
    def __init__(self, session: GuestSession, request: PlanRequest) -> None:
        self.session, self.request = session, request
        self.functions: list[FunctionRow] = []
        self.findings: list[FindingRow] = []
        self.names: NameTable = {}
        self.witnessed: list[str] = []  # one function's witness often passes through the next

    def run(self) -> JobReply:
        plan = self._plan()
        self.functions += [not_run(*skipped) for skipped in plan["skipped"]]
        targets = plan["targets"]
        work = int(WORK / min(max(len(targets), 1) ** 0.5, 5))
        waiting = len(targets) + len(plan["at_risk"])
        for roots in dict.fromkeys(tuple(target["roots"]) for target in targets):
            group = [target for target in targets if tuple(target["roots"]) == roots]
            self.names, self.witnessed = {}, []
            for target, seeds in zip(group, self._record_seeds(group), strict=True):
                try:
                    self._search(target, seeds, work, waiting)
                except StoppedError as stopped:
                    self.functions.append(not_run(_path(target), target["name"], str(stopped)))
                waiting -= 1
        for module in plan["modules"]:
            with suppress(StoppedError):
                self._check_import(module)
        for function in plan["at_risk"]:
            with suppress(StoppedError):
                self._check_tests(function, waiting)
            waiting -= 1
        return {"functions": self.functions, "findings": self.findings}

    def _plan(self) -> Plan:
        try:
            return cast("Plan", self.session.ask("plan", 1, self.request))
        except StoppedError as stopped:
            reason = f"it could not be read: {stopped}"
            skipped = [[new or old, "", reason] for old, new in self.request["changed"]]
            return Plan(targets=[], skipped=skipped, modules=[], at_risk=[])

    def _record_seeds(self, targets: list[PlannedTarget]) -> list[list[str]]:
        """Each target's seeds, from the old version's tests and from those that the change brings."""
        seeds: list[list[str]] = [[] for _ in targets]
        tests, brought = self.request["tests"], [path for _, path in self.request["changed_tests"] if path]
        for side, suite in (("old", tests), ("new", brought))[: 2 if brought else 1]:
            if not (usable := [target for target in targets if self.session.loads(_place(target), side)]):
                continue
            known = "old" if side == "new" else None
            request = SeedsRequest(
                side=side, suite=suite, known=known, targets=usable, names=self.names, tests=tests, skip=[]
            )
            with suppress(StoppedError):  # the search can do without seeds
                reply = self.session.ask_with_retries("seeds", 4, list(map(_place, usable)), [side], request)
                self.names = field(reply, "names", dict)
                for target, found in zip(usable, field(reply, "seeds", list), strict=False):
                    seeds[targets.index(target)][:0] = found if isinstance(found, list) else []
            self.session.restart()  # tests leave state behind
        return seeds

    def _search(self, target: PlannedTarget, seeds: list[str], work: int, waiting: int) -> None:
        path, name = _path(target), target["name"]
        # Only a function has lines that show whether another target's witness reaches it.
        seeds = [*self.witnessed[-5:], *seeds] if target["kind"] == "function" else seeds
        request = SearchRequest(
            target=target, seeds=seeds, names=self.names, work=work, tests=self.request["tests"], skip=[]
        )
        reply = self.session.ask_with_retries("search", waiting, [_place(target)], SIDES, request)
        inputs, disagreements = field(reply, "inputs", int), field(reply, "disagreements", int)
        for witness in field(reply, "witnesses", list)[:4]:
            confirmed = confirm(self.session, _place(target), witness, target["watched"])
            if confirmed and confirmed.differs:
                self.witnessed.append(field(witness, "program", str))
                self.names |= field(reply, "names", dict)
                lines = target["lines"]["new"] or [first for first, _ in target["spans"]["new"]]
                self._add_witness(
                    confirmed.finding(path, name, min(lines, default=None), disagreements),
                    max(inputs, disagreements),
                )
                return
        if obstacle := field(reply, "obstacle", str):
            raise StoppedError(obstacle)
        self.functions.append(FunctionRow(path=path, name=name, status="no-difference", inputs=inputs))

    def _add_witness(self, finding: FindingRow, inputs: int) -> None:
        """Its row replaces any other of that name."""
        path, name = finding["path"], finding["name"]
        self.functions = [row for row in self.functions if (row["path"], row["name"]) != (path, name)]
        self.functions.append(FunctionRow(path=path, name=name, status="differs", inputs=inputs))
        self.findings.append(finding)

    def _check_import(self, module: ChangedModule) -> None:
        """If a module used to import and no longer does, the import is the witness."""
        if self.session.is_broken(module, "new") and self.session.loads(module, "old"):
            name = module["module"]
            witness = {"setup": "", "call": f"import {name}\n{name}.__name__"}
            if (confirmed := confirm(self.session, module, witness)) and confirmed.differs:
                self._add_witness(confirmed.finding(module["path"], "<module>"), 1)

    def _check_tests(self, function: FunctionAtRisk, waiting: int) -> None:
        """Reports `weakened-tests` if the new tests notice fewer of the function's mutants."""
        replies = []
        for side in SIDES:
            self.session.restart()
            request = MutantsRequest(**function, side=side, tests=self.request["tests"], skip=[])
            replies.append(self.session.ask_with_retries("mutants", waiting, [function], [side], request))
        before, after = (field(reply, "noticed", dict) for reply in replies)
        if field(replies[1], "unusable", int) > field(replies[0], "unusable", int):
            return  # a test that could not be run here might have noticed
        shared = [mutant for mutant in before if mutant in after]
        lost = [mutant for mutant in shared if before[mutant] and not after[mutant]]
        counts = [sum(bool(noticed[mutant]) for mutant in shared) for noticed in (before, after)]
        if counts[1] < counts[0]:
            was, now = (f"the tests tell apart {count} of {len(shared)} mutants" for count in counts)
            more = f"; and {len(lost) - 3} more" if lost[3:] else ""
            self.findings.append(
                FindingRow(
                    kind="weakened-tests",
                    path=function["path"],
                    name=function["name"],
                    line=function["line"],
                    before=was,
                    after=now,
                    detail="No longer noticed: " + "; ".join(lost[:3]) + more,
                )
            )


def _try_call(session: GuestSession, call: dict[str, Any], waiting: int) -> TrialRow:
    try:
        session.restart()
        place = session.ask("locate", 1, LocateRequest(paths=[call["path"]]))[call["path"]]
        session.load(place)
        reply = session.ask("call", waiting, call | place)
        if failure := field(reply, "failure", str):
            raise StoppedError(failure)
        if not (confirmed := confirm(session, place, field(reply, "witness", dict))):
            raise StoppedError("its result is not the same from run to run")
        return cast("TrialRow", asdict(confirmed)) | TrialRow(
            differs=confirmed.differs and field(reply, "differs", bool),
            old_as_expected=field(reply, "old_as_expected", bool),
            new_as_expected=field(reply, "new_as_expected", bool),
        )
    except StoppedError as stopped:
        return TrialRow(not_run=str(stopped))


def _path(target: PlannedTarget) -> str:
    return target["paths"]["new"] or target["paths"]["old"]


def _place(target: PlannedTarget) -> Place:
    """The module that must load in both versions: that of the nearest public name."""
    return Place(module=target["entries"][0][0], roots=target["roots"])
