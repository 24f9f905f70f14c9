"""The second filter: run each finding's call on both versions."""

from dataclasses import replace

from prgate import referee
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError
from prgate.domain.runner import Runner
from prgate.reviewer import neutral
from prgate.reviewer.candidates import Candidate
from prgate.reviewer.deadline import each
from prgate.reviewer.overlay import Overlay
from prgate.reviewer.proofs import Proof, proof_of

MAX_CALLS = 40


def attach_proofs(candidates: list[Candidate]) -> list[tuple[Candidate, Proof]]:
    """The findings whose calls may be run. The others lose theirs, which a reader might paste."""
    proven = []
    for candidate in candidates:
        if candidate.file and candidate.file.path.endswith(".py") and (proof := proof_of(candidate.claim)):
            setup, call, expected = map(neutral.code, (proof.setup, proof.call, proof.expected))
            candidate.update(setup=setup, call=call, expected=expected)
            candidate.signals["has_call"] = 1.0
            proven.append((candidate, proof))
    return proven[:MAX_CALLS]


def run_proofs(
    proven: list[tuple[Candidate, Proof]], change: Change, runner: Runner, config: Config, until: float
) -> PrgateError | None:
    """Confirms and drops. If the calls cannot be run, the findings stay unconfirmed."""
    calls = [referee.Call(c.finding.path, proof.call, proof.setup, proof.expected) for c, proof in proven]
    [trials] = each(lambda batch: referee.try_calls(change, runner, config, batch), [calls], until)
    if isinstance(trials, PrgateError):
        return trials
    for (candidate, _), trial in zip(proven, trials, strict=True):
        if not trial.not_run:
            _apply(trial, candidate)
    # Code with no old version can confirm nothing, but it can still show a finding to be false.
    if left := [at for at, trial in enumerate(trials) if trial.not_run]:
        again = [calls[at] for at in left]
        [trials] = each(
            lambda batch: referee.try_calls(_new_twice(change), runner, config, batch), [again], until
        )
        if isinstance(trials, PrgateError):
            return trials
        for at, trial in zip(left, trials, strict=True):
            if trial.new_as_expected and not trial.not_run:
                proven[at][0].dropped_by = "calls"
    return None


def _apply(trial: referee.Trial, candidate: Candidate) -> None:
    if trial.new_as_expected:
        candidate.dropped_by = "calls"
    elif trial.old_as_expected and trial.differs:
        shown = {"setup": trial.setup, "call": trial.call, "before": trial.before, "after": trial.after}
        candidate.update(status="confirmed", **{name: neutral.code(text) for name, text in shown.items()})
    else:
        candidate.signals["same_result" if trial.before == trial.after else "other_result"] = 1.0


def _new_twice(change: Change) -> Change:
    """The new code on both sides. Dependencies are still those that the base commit declares."""
    paths = [f.path for f in change.files if f.path.endswith(".py") and f.path.split("/")[-1] != "setup.py"]
    return replace(change, base=Overlay(change.base, change.head.read(paths)))
