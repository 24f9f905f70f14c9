"""Leads a JavaScript job through its steps from outside the sandbox, and confirms each witness.

Every reply from the guest may have been written by the judged code.
"""

import json
import tempfile
import time
from pathlib import Path
from typing import Any, cast

from prgate.domain.errors import RefereeError
from prgate.domain.runner import Job
from prgate.referee.javascript.protocol import MODULE, SIDES, ImportCheck, JavaScriptRequest, Side
from prgate.referee.javascript.registry import NO_REGISTRY
from prgate.referee.javascript.sandbox.build import HOST, JavaScriptSandbox, NoRegistryError, prepare
from prgate.referee.protocol import JobReply, not_run
from prgate.referee.runtimes.build_cache import BuildCache
from prgate.referee.runtimes.child import Child, StoppedError

SEARCH_WORK = 2800  # for one function, in the units of guest/search/fuzzer.ts; several get less each
HARVEST_WORK = 120  # in the engine's ticks
RETRIES = 2
OUT_OF_TIME = "the time budget ran out before its turn"

Message = dict[str, Any]


def run(job: Job, cache: BuildCache | None) -> JobReply:
    """JavaScript runs in WebAssembly even under `--native`, where `cache` is None."""
    request = cast(JavaScriptRequest, job.request)
    try:
        sandbox = prepare(cache or _default_cache())
    except NoRegistryError:
        paths = dict.fromkeys(one["path"] for one in (*request["plan"]["targets"], *request["imports"]))
        return {
            "findings": [],
            "functions": [not_run(path, "", f"its engines are missing, and {NO_REGISTRY}") for path in paths],
        }
    with tempfile.TemporaryDirectory(prefix="prgate-") as name:
        folder = Path(name).resolve()
        (folder / "request.json").write_text(json.dumps(job.request))
        for path, content in job.files.items():
            # The other names are the changed files' own, which are sent only so that the reply may name them.
            if path.startswith(("compile/", "plain/")):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content)
        engine = JavaScriptEngine(request, sandbox, folder, job.seconds)
        try:
            return cast(JobReply, engine.examine())
        finally:
            engine.close()


def _default_cache() -> BuildCache:
    from prgate.domain.cache_folder import cache_folder  # it needs a library that the referee function lacks

    return BuildCache(cache_folder() / "sandbox", lambda _: None)


def _part(reply: object, name: str, kind: type) -> Any:
    if not isinstance(reply, dict) or type(reply.get(name)) is not kind:
        raise StoppedError("its reply could not be read")
    if kind is int and not 0 <= reply[name] < 10**9:
        raise StoppedError("its reply could not be read")
    return reply[name][:200_000] if kind is str else reply[name]


class JavaScriptEngine:
    def __init__(
        self, request: JavaScriptRequest, sandbox: JavaScriptSandbox, folder: Path, seconds: float
    ) -> None:
        self._request, self._sandbox, self._folder = request, sandbox, folder
        self._targets = request["plan"]["targets"]
        self._deadline = time.monotonic() + seconds
        self._child: Child | None = None
        self._compile_failure = ""
        self._witnessed: dict[int, object] = {}  # by target. One's witness often passes through the next
        self._functions: list[Message] = []
        self._findings: list[Message] = []

    def examine(self) -> Message:
        try:
            self._ask("compile", 1)
        except StoppedError as stopped:
            self._compile_failure = f"it could not be compiled: {stopped}"
        problems: dict[str, str] = {}
        blocked: dict[str, str] = {}
        for check in self._request["imports"]:
            if all(finding["path"] != check["path"] for finding in self._findings):
                problem = self._check_import(check)
                if check["path"] == check["module"]:
                    blocked[check["path"]] = problem
                elif problem:  # an importer's failure is no obstacle to running the file
                    problem = f"its importer {check['module']} could not be checked: {problem}"
                problems[check["path"]] = problems.get(check["path"]) or problem
        seeds = self._harvest() if any(not blocked.get(target["path"]) for target in self._targets) else []
        for number, target in enumerate(self._targets):
            place = {"path": target["path"], "name": target["name"]}
            try:
                if reason := blocked.get(target["path"]):
                    raise StoppedError(reason)
                self._functions.append(place | self._search(number, seeds[number] if seeds else []))
            except StoppedError as stopped:
                self._functions.append(place | {"status": "not-run", "reason": str(stopped)})
        listed = {function["path"] for function in self._functions}
        for path, problem in problems.items():
            if path not in listed or (problem and not blocked.get(path)):
                result = (
                    {"status": "not-run", "reason": problem}
                    if problem
                    else {"status": "no-difference", "inputs": 1}
                )
                self._functions.append({"path": path, "name": MODULE} | result)
        return {"functions": self._without_twins(), "findings": self._findings}

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    def _without_twins(self) -> list[Message]:
        """A broken import and a change to top-level code share one name. The gravest row is kept."""
        gravity = ("no-difference", "not-run", "differs")
        rows = sorted(self._functions, key=lambda row: gravity.index(row["status"]))
        return list({(row["path"], row["name"]): row for row in rows}.values())

    def _ask(self, step: str, waiting: int, fresh: bool = True, **request: object) -> Message:
        """`waiting` is how many steps have yet to run. One may take more than its share, but never all."""
        left = self._deadline - time.monotonic()
        if self._compile_failure or left <= 0:
            raise StoppedError(self._compile_failure or OUT_OF_TIME)
        self._child = self._child or Child(HOST, self._sandbox.settings(), self._folder)
        try:
            return self._child.ask({"step": step, "fresh": fresh, **request}, left / min(waiting, 3))
        except StoppedError:
            self.close()
            raise

    def _persist(self, step: str, waiting: int, **request: object) -> tuple[Message, str]:
        """When one input or test ends the instance, the step is taken again without it.

        Returns the reply, and why an instance was ended, if one was.
        """
        skip: list[int] = []
        reason = ""
        while True:
            try:
                return self._ask(step, waiting, True, skip=skip, **request), reason
            except StoppedError as stopped:
                if len(skip) == RETRIES or not stopped.unit or stopped.unit in skip:
                    raise
                skip.append(stopped.unit)
                reason = str(stopped)

    def _load(self, side: Side, path: str, fresh: bool) -> tuple[str, str]:
        """How the import fails, and what the sandbox lacks for it. Both are empty if it works."""
        reply = self._ask("load", 3, fresh, side=side, path=path)
        return _part(reply, "text", str), _part(reply, "need", str)

    def _check_import(self, check: ImportCheck) -> str:
        """Reports an import that only the new version fails. Returns why the file cannot be run, if so."""
        module = check["module"]
        try:
            old, new = (self._load(side, module, fresh=False) for side in SIDES)
            if new[0] and not old[0] and not new[1] and self._load("new", module, fresh=True) == new:
                call = f"await import({json.dumps('./' + module)})"
                place = {"path": check["path"], "name": MODULE}
                self._functions.append(place | {"status": "differs", "inputs": 1})
                self._findings.append(
                    place
                    | {
                        "kind": "behaviour-change",
                        "call": call,
                        "before": "imports it",
                        "after": new[0],
                        "disagreements": 1,
                    }
                )
                return f"{module} no longer imports"
        except StoppedError as stopped:
            return str(stopped)
        failure, need = old if old[0] else new
        return failure and f"it {f'needs {need}' if need else failure} as it is imported"

    def _harvest(self) -> list[list[object]]:
        """For each target, calls from the tests."""
        if not self._request["plan"]["tests"]:
            return []
        try:
            reply, _ = self._persist("harvest", 4, work=HARVEST_WORK)
            programs = _part(reply, "programs", list)
            return [
                [programs[number] for number in reply["byTarget"][target]]
                for target in range(len(self._targets))
            ]
        except (StoppedError, LookupError, TypeError):
            return []  # the search can do without

    def _search(self, number: int, seeds: list[object]) -> Message:
        target = self._targets[number]
        work = SEARCH_WORK / min(len(self._targets) ** 0.6, 8)
        waiting = len(self._targets) - number
        # A change that is made at import has no lines to show whether another target's witness reaches it.
        seeds = seeds if target["always"] else [*list(self._witnessed.values())[-5:], *seeds]
        reply, stopped = self._persist(
            "search", waiting, target=number, seeds=seeds, explained=[*self._witnessed], work=work
        )
        if "broken" in reply:
            raise RefereeError("The referee's search failed on JavaScript")
        inputs, disagreements = _part(reply, "inputs", int), _part(reply, "disagreements", int)
        for witness in _part(reply, "witnesses", list)[:1]:
            program = _part(witness, "program", list)
            old, new = (self._ask("confirm", 1, side=side, program=program) for side in SIDES)
            if not all(_part(one, "ending", str) for one in (old, new)) or _part(old, "key", str) == _part(
                new, "key", str
            ):
                raise StoppedError("its results differ, but not in a way that repeats")
            self._witnessed[number] = program
            self._findings.append(
                {"kind": "behaviour-change", "disagreements": disagreements}
                | {key: target[key] for key in ("path", "name", "line")}
                | {key: _part(old, key, str) for key in ("setup", "call")}
                | {"before": _part(old, "text", str), "after": _part(new, "text", str)}
                | {"detail": _part(witness, "caveat", str), "realistic": not witness["caveat"]}
            )
            return {"status": "differs", "inputs": max(inputs, disagreements)}
        # An input that ended the instance was never compared, and may have ended only one version.
        if obstacle := _part(reply, "obstacle", str) or stopped:
            raise StoppedError(obstacle)
        return {"status": "no-difference", "inputs": inputs, "reason": _part(reply, "lacking", str)}
