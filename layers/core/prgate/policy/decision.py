"""Decides the verdict from evidence and config, and whether the check passes given the sign-offs."""

from collections.abc import Iterable

from prgate.domain.config import Config, Effect
from prgate.domain.evidence import Evidence
from prgate.domain.record import Decision, Outcome, Signoff, Verdict
from prgate.policy.answer_rules import calibration_reasons, question_reasons, score_reasons
from prgate.policy.basis import proof_hint, waiver_for
from prgate.policy.context import RuleContext
from prgate.policy.path_rules import path_reasons, unseen_reasons
from prgate.policy.pull_request_rules import pull_request_reasons
from prgate.policy.risk import risk_of, risk_reasons
from prgate.policy.stage_rules import stage_reasons
from prgate.policy.tests_rules import tests_reasons

_FAMILIES = (
    stage_reasons,
    path_reasons,
    tests_reasons,
    question_reasons,
    unseen_reasons,
    pull_request_reasons,
    risk_reasons,
    score_reasons,
    calibration_reasons,
)
_WORST_FIRST: dict[Effect, Decision] = {"deny": "deny", "hold": "needs-human", "note": "approve"}


def decide(evidence: Evidence, config: Config) -> Verdict:
    """Runs every rule. The verdict is the worst effect among those that fire and that no basis waives."""
    context = RuleContext.of(evidence, config)
    waiver = waiver_for(context)
    fired = [reason for family in _FAMILIES for reason in family(context) if reason.rule not in waiver.rules]
    fired += proof_hint(context, fired)
    reasons = sorted(fired, key=lambda reason: list(_WORST_FIRST).index(reason.effect))
    verdict = _WORST_FIRST[reasons[0].effect] if reasons else "approve"
    return Verdict(
        verdict=verdict,
        basis=waiver.basis if verdict == "approve" else None,
        risk=risk_of(context),
        profile=context.profile_name,
        score=context.score,
        approve_at=context.profile.approve_at,
        deny_at=context.profile.deny_at,
        reasons=tuple(reasons),
    )


def conclude(
    verdict: Verdict, evidence: Evidence, config: Config, signoffs: Iterable[Signoff] = ()
) -> Outcome:
    """Whether the check passes. Only an override lifts a deny. An unreadable config counts as enforce."""
    subject = evidence.subject
    counted = tuple(
        signoff
        for signoff in signoffs
        if (signoff.head_sha, signoff.base_ref) == (subject.head_sha, subject.base_ref)
        and (verdict.verdict != "deny" or signoff.kind == "override")
        and (signoff.kind != "self_override" or config.self_override)
    )
    stage = evidence.stages.get("config")
    return Outcome(
        mode=config.mode if stage and stage.status == "ok" else "enforce",
        passes=verdict.verdict == "approve" or bool(counted),
        signoffs=counted,
    )
