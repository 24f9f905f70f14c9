"""Runs each finding's call on the old and the new code, to confirm the finding or drop it."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from prgate import referee
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError, RefereeError
from prgate.domain.runner import Runner
from prgate.reviewer import sanitize
from prgate.reviewer.candidates import CandidateFinding
from prgate.reviewer.deadline import each
from prgate.reviewer.overlay_tree import Overlay
from prgate.reviewer.reproducers import Reproducer, can_confirm, reproducer_of

MAX_CALLS = 40
Runnable = tuple[CandidateFinding, Reproducer]


def attach_reproducers(candidates: list[CandidateFinding]) -> list[Runnable]:
    """Returns the findings whose calls may be run. Other calls are never shown: a reader might paste one."""
    runnable = []
    for candidate in candidates:
        if (
            candidate.file
            and candidate.file.path.endswith(".py")
            and (proof := reproducer_of(candidate.claim))
        ):
            setup, call, expected = map(sanitize.code, (proof.setup, proof.call, proof.expected))
            candidate.update(setup=setup, call=call, expected=expected)
            candidate.signals["has_call"] = 1.0
            runnable.append((candidate, proof))
    return runnable[:MAX_CALLS]


def run_reproducers(
    runnable: list[Runnable], change: Change, runner: Runner, config: Config, until: float
) -> None:
    """Confirms and drops. Raises `PrgateError` if calls cannot be run, whose findings stay unconfirmed."""
    if not runner.isolated:  # the user vouched for the change, and not for the model
        raise RefereeError("a model's calls run only in the sandbox, which --native goes without")

    def tried(
        some: list[Runnable], versions: Callable[[], Change]
    ) -> Iterable[tuple[Runnable, referee.Trial]]:
        if not some:
            return ()
        calls = [referee.Call(c.finding.path, proof.call, proof.setup, proof.expected) for c, proof in some]
        [trials] = each(lambda batch: referee.try_calls(versions(), runner, config, batch), [calls], until)
        if isinstance(trials, PrgateError):
            raise trials
        return zip(some, trials, strict=True)

    not_run, suspects, results = [], [], []
    for (candidate, proof), trial in tried(runnable, lambda: change):
        if trial.not_run:
            not_run.append((candidate, proof))
        elif trial.new_as_expected:
            candidate.dropped_by = "calls"
        else:
            candidate.signals["same_result" if trial.before == trial.after else "other_result"] = 1.0
            if trial.old_as_expected and trial.differs and can_confirm(proof, candidate.finding.path):
                suspects.append((candidate, proof))
                results.append(trial)
    # A control run has the old code on both sides. A call that still fails depends on its environment.
    controls = tried(suspects, lambda: replace(change, head=change.base))
    for ((candidate, _), control), trial in zip(controls, results, strict=True):
        if control.new_as_expected:
            shown = {
                name: sanitize.code(getattr(trial, name)) for name in ("setup", "call", "before", "after")
            }
            candidate.update(status="confirmed", **shown)
    # Code with no old version can confirm nothing, but it can still show a finding to be false.
    for (candidate, _), trial in tried(not_run, lambda: _new_twice(change)):
        if trial.new_as_expected:
            candidate.dropped_by = "calls"


def _new_twice(change: Change) -> Change:
    """The new code on both sides. Dependencies are still those that the base commit declares."""
    paths = [f.path for f in change.files if f.path.endswith(".py") and f.path.split("/")[-1] != "setup.py"]
    return replace(change, base=Overlay(change.base, change.head.read(paths)))
