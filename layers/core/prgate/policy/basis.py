"""The basis on which a change may be approved, and the rules that each basis waives."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from prgate.domain.approval import Basis, Proof
from prgate.domain.config import Config
from prgate.domain.evidence import Evidence
from prgate.domain.record import Reason
from prgate.policy.context import RuleContext
from prgate.policy.profiles import failing_gates
from prgate.policy.risk import waived_by_low_risk

RULES = ("proof_available",)
WAIVED_BY_PROOF = ("no_model", "low_score", "unstable", "uncalibrated", "high_risk", "too_large")


class Waiver(NamedTuple):
    basis: Basis
    rules: Collection[str] = ()  # dropped from the verdict if they fire


def waiver_for(context: RuleContext) -> Waiver:
    """The first basis that applies. The last resort is the model's score, which waives nothing."""
    return next(filter(None, (basis(context) for basis in _BASES)), Waiver("model"))


def valid_proofs(evidence: Evidence, config: Config) -> list[Proof]:
    """The proofs that no other evidence contradicts, whether or not the config switches them on."""
    doubted = {part.path for part in evidence.unseen if not part.harmless}
    doubted |= {witness.path for witness in evidence.referee.witnesses}
    return [
        Proof(kind=proof.kind, paths=paths)
        for proof in evidence.proofs
        if (paths := tuple(path for path in proof.paths if path not in doubted))
        and (proof.kind != "dependency-patch" or config.approve.accepts_bot(evidence.bot))
    ]


def proofs_in_force(evidence: Evidence, config: Config) -> list[Proof]:
    return [proof for proof in valid_proofs(evidence, config) if proof.kind in config.approve.proofs]


def proof_hint(context: RuleContext, reasons: Collection[Reason]) -> list[Reason]:
    """A note that names the proofs which, switched on, would turn this verdict into approve."""
    blocking = {reason.rule for reason in reasons if reason.effect != "note"}
    proofs = valid_proofs(context.evidence, context.config)
    if (
        not blocking
        or blocking.difference(_waived_by_proof(context))
        or not _covers(proofs, context.evidence)
    ):
        return []
    off = [proof.kind for proof in proofs if proof.kind not in context.config.approve.proofs]
    wanted = ", ".join(f'"{kind}"' for kind in (*context.config.approve.proofs, *off))
    return [
        Reason(
            rule="proof_available",
            effect="note",
            message=f"The {' and '.join(off)} proof{'s' * (len(off) > 1)} would approve this change",
            remedy=f"To allow that, set `proofs = [{wanted}]` under `[approve]` in the config.",
        )
    ]


def _by_proof(context: RuleContext) -> Waiver | None:
    proven = _covers(proofs_in_force(context.evidence, context.config), context.evidence)
    return Waiver("proof", _waived_by_proof(context)) if proven else None


def _waived_by_proof(context: RuleContext) -> list[str]:
    """A question with `gate = true` is the team's own red flag, and it holds through `low_score`."""
    failing = failing_gates(context.evidence.answers, context.profile, context.questions)
    flagged = any(context.questions[name].gate for name in failing)
    return [rule for rule in WAIVED_BY_PROOF if not (flagged and rule == "low_score")]


def _by_risk(context: RuleContext) -> Waiver | None:
    rules = waived_by_low_risk(context)
    return Waiver("risk", rules) if rules else None


def _covers(proofs: Collection[Proof], evidence: Evidence) -> bool:
    # Paths are counted, since masking can give two files the same name.
    proven = Counter(path for proof in proofs for path in proof.paths)
    return bool(proven) and proven == Counter(file.path for file in evidence.files)


_BASES: tuple[Callable[[RuleContext], Waiver | None], ...] = (_by_proof, _by_risk)
