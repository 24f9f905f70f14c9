"""The second filter: run each finding's call on both versions."""

from prgate import referee
from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.errors import PrgateError
from prgate.domain.runner import Runner
from prgate.reviewer import neutral
from prgate.reviewer.candidates import Candidate
from prgate.reviewer.deadline import each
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
    """Confirms and drops. If the calls cannot be run, every finding stays unconfirmed."""
    calls = [referee.Call(c.finding.path, proof.call, proof.setup, proof.expected) for c, proof in proven]
    [trials] = each(lambda batch: referee.try_calls(change, runner, config, batch), [calls], until)
    if isinstance(trials, PrgateError):
        return trials
    for (candidate, _), trial in zip(proven, trials, strict=True):
        if trial.not_run:
            continue
        if trial.new_as_expected:
            candidate.dropped_by = "calls"
        elif trial.old_as_expected and trial.differs:
            before, after = neutral.code(trial.before), neutral.code(trial.after)
            candidate.update(status="confirmed", before=before, after=after)
        else:
            candidate.signals["other_result" if trial.differs else "same_result"] = 1.0
    return None
