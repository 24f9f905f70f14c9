"""Takes a Python job through its steps, from outside the sandbox.

The plan is made before any judged code has run. Every later reply may have been written by that code.
"""

import re
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any, cast

from prgate.domain.errors import RefereeError
from prgate.domain.runner import Job
from prgate.referee.protocol import FindingRow, FunctionRow, JobReply, TrialRow, not_run
from prgate.referee.python.confirmation import Confirmed, confirm, confirm_lost_name, confirm_runaway, raises
from prgate.referee.python.guest.plan.definitions import is_private
from prgate.referee.python.guest.protocol import (
    BROKE,
    MODULE,
    NEEDS_MODULE,
    CheckedModule,
    FunctionAtRisk,
    LocateRequest,
    MutantsRequest,
    NameTable,
    ObstacleRequest,
    Place,
    Plan,
    PlannedTarget,
    PlanRequest,
    SearchRequest,
    SeedsRequest,
    StaleImport,
)
from prgate.referee.python.session import SIDES, GuestSession, field
from prgate.referee.runtimes.build import prepare
from prgate.referee.runtimes.build_cache import BuildCache
from prgate.referee.runtimes.child import StoppedError
from prgate.referee.runtimes.workspace import Workspace, open_workspace

WORK = 2_000_000  # counted steps for one function; several get less each
MIN_PLAN_SECONDS = 15  # past the budget if need be, since the findings that need no run come with the plan
MAX_WITNESSES = 8  # that are tried for one function
CALLED_DIRECTLY = "It is private, and its callers could not be run, so they may never pass this input"
CANNOT_REACH = re.compile(r"it needs|its module cannot|no input reached")
NOT_FOUND = re.compile(r"raises (Import|ModuleNotFound|Name)Error")


def run(job: Job, cache: BuildCache | None) -> JobReply:
    with open_workspace(job, prepare(cache) if cache else None) as workspace:
        return run_in(workspace, job)


def run_in(workspace: Workspace, job: Job) -> JobReply:
    session = GuestSession(workspace, job.seconds, is_application=job.request.get("application", False))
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
        # For each private function that is called directly, why its callers could not be run.
        self.callers_stopped: dict[tuple[str, str], str] = {}
        self.witnessed: list[str] = []  # one function's witness often passes through the next

    def run(self) -> JobReply:
        plan = self._plan()
        self.functions += [not_run(*skipped) for skipped in plan["skipped"]]
        self.findings += cast("list[FindingRow]", plan["findings"])
        for stale in plan["stale_imports"]:
            with suppress(StoppedError):
                self._check_stale_import(stale)
        targets = plan["targets"]
        # An import is quick to check, so it does not wait for the searches, which may use up the time.
        unchecked = {module["path"]: module for module in plan["modules"]}
        if self.session.is_application:
            targets = list(filter(None, map(self._if_reachable, targets)))
        for path in sorted(unchecked.keys() - set(map(_path, targets))):
            self._check_import(unchecked.pop(path))
        work = int(WORK / min(max(len(targets), 1) ** 0.5, 5))
        waiting = len(targets) + len(plan["at_risk"])
        for roots in dict.fromkeys(tuple(target["roots"]) for target in targets):
            group = [target for target in targets if tuple(target["roots"]) == roots]
            self.names, self.witnessed = {}, []
            for target, seeds in zip(group, self._record_seeds(group), strict=True):
                self._examine(target, seeds, work, waiting)
                if module := unchecked.pop(_path(target), None):
                    self._check_import(module)
                waiting -= 1
        for function in plan["at_risk"]:
            with suppress(StoppedError):
                self._check_tests(function, waiting)
            waiting -= 1
        return {"functions": self.functions, "findings": self.findings}

    def _plan(self) -> Plan:
        deadline = self.session.deadline
        self.session.deadline = max(deadline, time.monotonic() + MIN_PLAN_SECONDS)
        try:
            return cast("Plan", self.session.ask("plan", 1, self.request))
        except StoppedError as stopped:
            if time.monotonic() < self.session.deadline:
                raise _failure(stopped) from None
            # The structural findings come with the plan, so going on without it could lose a hold.
            raise RefereeError("The referee's time ran out before it had read the change") from None
        finally:
            self.session.deadline = deadline

    def _if_reachable(self, target: PlannedTarget) -> PlannedTarget | None:
        """Gives a function that no call can reach its row, before any test or search is spent on it."""
        try:
            self.session.load(_place(target), ["old"])
            reply = self.session.ask("obstacle", 3, ObstacleRequest(side="old", target=target))
            obstacle = field(reply, "obstacle", str)
        except StoppedError:
            return target  # the search will meet the same failure, and report it
        if not obstacle:
            return target
        if direct := self._as_direct_call(target, obstacle):
            return self._if_reachable(direct)
        self._add_row(not_run(_path(target), target["name"], obstacle))
        return None

    def _as_direct_call(self, target: PlannedTarget, obstacle: str) -> PlannedTarget | None:
        """An application's private function, to be called by its own name since its callers cannot run."""
        place = _path(target), target["name"]
        if not self.session.is_application or place in self.callers_stopped:
            return None
        entry = [target["module"], target["name"]]
        is_same_function = target["kind"] == "function" and all(target["spans"].values())
        is_same_function &= target["paths"]["old"] == target["paths"]["new"] and not target["header_changed"]
        if not (is_same_function and is_private(".".join(entry)) and CANNOT_REACH.match(obstacle)):
            return None
        self.callers_stopped[place] = obstacle
        return target | {"entries": [entry]}

    def _examine(self, target: PlannedTarget, seeds: list[str], work: int, waiting: int) -> None:
        try:
            self._search(target, seeds, work, waiting)
        except StoppedError as stopped:
            if str(stopped).startswith(BROKE):
                raise _failure(stopped) from None
            if direct := self._as_direct_call(target, str(stopped)):
                self._examine(direct, seeds, work, waiting)
            else:
                self._add_row(not_run(_path(target), target["name"], str(stopped)))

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
        callers_stopped = self.callers_stopped.get((path, name), "")
        # Only a function has lines that show whether another target's witness reaches it.
        seeds = [*self.witnessed[-5:], *seeds] if target["kind"] == "function" else seeds
        request = SearchRequest(
            target=target, seeds=seeds, names=self.names, work=work, tests=self.request["tests"], skip=[]
        )
        reply = self.session.ask_with_retries("search", waiting, [_place(target)], SIDES, request)
        inputs, disagreements = field(reply, "inputs", int), field(reply, "disagreements", int)
        lacking = (
            callers_stopped if callers_stopped.startswith(NEEDS_MODULE) else field(reply, "lacking", str)
        )
        for witness in field(reply, "witnesses", list)[:MAX_WITNESSES]:
            if is_runaway := field(witness, "runaway", bool):
                confirmed = confirm_runaway(self.session, _place(target), witness)
            else:
                confirmed = confirm(self.session, _place(target), witness, target["watched"])
            if confirmed and confirmed.differs:
                self.witnessed += [] if is_runaway or callers_stopped else [field(witness, "program", str)]
                self.names |= field(reply, "names", dict)
                lines = target["lines"]["new"] or [first for first, _ in target["spans"]["new"]]
                caveat = CALLED_DIRECTLY if callers_stopped else field(witness, "caveat", str)
                finding = confirmed.finding(path, name, min(lines, default=None), disagreements, caveat)
                self._add_witness(finding, max(inputs, disagreements), lacking if caveat else "")
                return
        if obstacle := field(reply, "obstacle", str):
            raise StoppedError(obstacle)
        self.functions.append(
            FunctionRow(path=path, name=name, status="no-difference", inputs=inputs, reason=lacking)
        )

    def _add_row(self, row: FunctionRow) -> None:
        """A witness's row replaces any other of that name, and is replaced by none."""
        same = [one for one in self.functions if (one["path"], one["name"]) == (row["path"], row["name"])]
        if all(one["status"] != "differs" for one in same):
            self.functions = [*(one for one in self.functions if one not in same), row]

    def _add_witness(self, finding: FindingRow, inputs: int = 1, lacking: str = "") -> None:
        self._add_row(
            FunctionRow(
                path=finding["path"], name=finding["name"], status="differs", inputs=inputs, reason=lacking
            )
        )
        self.findings.append(finding)

    def _check_import(self, module: CheckedModule) -> None:
        """The import is the witness if it used to work and no longer does, or prints something else."""
        if any(
            (one["path"], one["name"]) == (module["path"], MODULE) for one in self.findings if "call" in one
        ):
            return
        if self.session.is_application and module["only_bodies_changed"]:
            return
        with suppress(StoppedError):
            confirmed = self._broken_import(module) or self._broken_deferred_import(module)
            if not confirmed and self.session.prints_differently(module):
                confirmed = confirm(self.session, module, _importing(module), preload=False)
            if confirmed and confirmed.differs:
                self._add_witness(confirmed.finding(module["path"], MODULE))

    def _broken_import(self, module: Place) -> Confirmed | None:
        if self.session.is_broken(module, "new") and self.session.loads(module, "old"):
            return confirm(self.session, module, _importing(module))
        if self.session.runs_away(module, "new") and self.session.loads(module, "old"):
            return confirm_runaway(self.session, module, _importing(module))
        return None

    def _broken_deferred_import(self, module: CheckedModule) -> Confirmed | None:
        """Deferring hides an import of a name that does not exist, and a cycle of imports."""
        if not self.session.is_application:
            return None
        witness = _importing(module)
        is_suspect = self.session.has_broken_imports(module, module["new_imports"]) or (
            module["path"] in self.request["new_cycles"] and raises(self.session, module, witness["call"])
        )
        return confirm(self.session, module, witness) if is_suspect else None

    def _check_stale_import(self, stale: StaleImport) -> None:
        """If the importer cannot be loaded here, or imports inside a function, the statement is run alone."""
        confirmed = self._broken_import(stale)
        if not confirmed:
            witness = {"setup": "", "call": f"{stale['statement']}\n'imported'"}
            source = Place(module=stale["statement"].split()[1], roots=stale["roots"])
            confirmed = confirm(self.session, source, witness)
            if confirmed and not confirmed.before.endswith("'imported'"):
                return
            confirmed = confirmed or confirm_lost_name(self.session, source, witness["call"])
            if not (confirmed and NOT_FOUND.search(confirmed.after)):
                return
        if confirmed.differs:
            self._add_witness(confirmed.finding(stale["path"], MODULE, stale["line"]))

    def _check_tests(self, function: FunctionAtRisk, waiting: int) -> None:
        """Reports `weakened-tests` if the new tests notice fewer of the function's mutants."""
        replies = []
        for side in SIDES:
            self.session.restart()
            request = MutantsRequest(**function, side=side, tests=self.request["tests"], skip=[])
            replies.append(self.session.ask_with_retries("mutants", waiting, [function], [side], request))
            if not any(field(replies[0], "noticed", dict).values()):
                return  # the old tests noticed nothing here, so nothing can be lost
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


def _failure(stopped: StoppedError) -> RefereeError:
    """An exception's message may hold the pull request's text, so only its class is kept."""
    kind = re.match(rf"{BROKE}(\w{{1,40}})", str(stopped))
    if kind and kind[1] == "RecursionError":
        return RefereeError("The referee cannot read this change: its code is nested too deeply")
    return RefereeError(f"The referee's search failed: {kind[1] if kind else stopped}")


def _importing(module: Place) -> dict[str, str]:
    return {"setup": "", "call": f"import {module['module']}\n{module['module']}.__name__"}


def _path(target: PlannedTarget) -> str:
    return target["paths"]["new"] or target["paths"]["old"]


def _place(target: PlannedTarget) -> Place:
    """The module that must load in both versions: that of the nearest public name."""
    return Place(module=target["entries"][0][0], roots=target["roots"])
