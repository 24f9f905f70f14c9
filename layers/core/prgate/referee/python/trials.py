"""Runs given calls, such as a chat model's, on both versions."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import RefereeError
from prgate.domain.globs import matches
from prgate.domain.runner import JOB_FORMAT, Job, Runner
from prgate.referee.python.bundle import BUILD_SCRIPT, is_build_script, is_plain, pack
from prgate.referee.replies import CallsReply, read_reply

MAX_CALL = 8000


@dataclass(frozen=True, slots=True)
class Call:
    """The names of the module at `path` are in scope. `expected` is an expression, or `raises ValueError`."""

    path: str
    call: str
    setup: str = ""
    expected: str = ""


@dataclass(frozen=True, slots=True)
class Trial:
    """`setup` and `call` are what was run, with its imports, ready to paste."""

    not_run: str | None = None
    setup: str = ""
    call: str = ""
    before: str = ""
    after: str = ""
    differs: bool = False  # it is a witness, by the rules that hold for the referee's own
    old_as_expected: bool = False
    new_as_expected: bool = False


def try_calls(change: Change, runner: Runner, config: Config, calls: Sequence[Call]) -> tuple[Trial, ...]:
    """One trial for each call, in order. Raises `RefereeError` only if the referee itself fails."""
    refusals = [_refusal(call, change, config) for call in calls]
    runnable = [call for call, refusal in zip(calls, refusals, strict=True) if not refusal]
    results: list[Trial] = []
    if runnable:
        bundle = pack(change, runner, config, {call.path for call in runnable})
        request = {"format": JOB_FORMAT, "calls": [asdict(call) for call in runnable]}
        reply = read_reply(CallsReply, runner.run(Job(bundle.files, request, config.referee.budget_seconds)))
        if len(reply.trials) != len(runnable):
            raise RefereeError("The referee's reply does not fit the calls")
        results = [
            Trial(
                trial.not_run and bundle.missing.explain(trial.not_run),
                **trial.model_dump(exclude={"not_run"}),
            )
            for trial in reply.trials
        ]
    return tuple(Trial(not_run=refusal) if refusal else results.pop(0) for refusal in refusals)


def _refusal(call: Call, change: Change, config: Config) -> str | None:
    if not call.path.endswith(".py"):
        return "it is not Python"
    if matches(config.exclude, call.path):
        return "it is excluded"
    if is_build_script(call.path, change):
        return BUILD_SCRIPT
    if len(call.setup) + len(call.call) + len(call.expected) > MAX_CALL:
        return "the call is too long"
    if not all(is_plain(tree.entries().get(call.path)) for tree in (change.base, change.head)):
        return "the file is not in both versions"
    return None
