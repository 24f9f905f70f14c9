"""Estimates a change's chance of being fixed later, from its record alone, and says what follows from it.

The estimate is a logistic regression that `prgate replay --labels fixed --write` fits. It uses no history
and nobody's identity.
"""

import math
from collections.abc import Iterator, Mapping

from prgate.domain.evidence import ChangedFile, Evidence
from prgate.domain.record import Reason
from prgate.domain.risk import Risk, RiskFeature, RiskFit
from prgate.languages import is_prose, is_vendored, package_format, role_of
from prgate.languages.operations import is_infrastructure, names_dependencies
from prgate.languages.roles import is_agent_instructions
from prgate.policy.completeness import is_complete
from prgate.policy.context import RuleContext
from prgate.policy.profiles import failing_gates

RULES = ("high_risk",)
ANSWERS: tuple[RiskFeature, ...] = ("needs_fix", "breaks")
_REPLACED = ("low_score", "unstable", "uncalibrated")
_NEVER_LOW_RISK = {
    "auth_path": "an auth path",
    "migration": "a migration",
    "sensitive_path": "infrastructure",
    "autorun_file": "infrastructure",
    "submodule": "a dependency change",
    "test_file_removed": "removed tests",
    "test_case_removed": "removed tests",
    "test_case_disabled": "removed tests",
    "assertion_weakened": "weakened checks",
    "check_weakened": "weakened checks",
}


def features_of(evidence: Evidence, answers_from: str | None) -> dict[RiskFeature, float]:
    """Evidence that is missing takes its worst value, so that losing it never lowers the risk."""
    files = _counted_files(evidence)
    features: dict[RiskFeature, float] = {
        "changes_code": float(bool(files)),
        # The labels seldom blame a removal, so a weight of its own would make removals look safe.
        "changed_lines": math.log1p(sum(file.added + file.removed for file in files)),
        "files": math.log1p(len(files)),
        "witness": float(bool(evidence.referee.witnesses) or not referee_ran(evidence)),
    }
    answers = evidence.answers if answers_from == source_of_answers(evidence) else {}
    for name in ANSWERS:
        value = answers[name].value if name in answers else None
        features[name] = value if isinstance(value, int | float) and 0 <= value <= 1 else 1.0
    return features


def chance(fit: RiskFit, features: Mapping[RiskFeature, float]) -> float:
    log_odds = fit.bias + sum(weight * features[name] for name, weight in fit.weights.items())
    return round(1 / (1 + math.exp(-log_odds)), 6)


def source_of_answers(evidence: Evidence) -> str:
    return f"{' '.join(evidence.model.versions)}, questions v{evidence.questions_version}"


def referee_ran(evidence: Evidence) -> bool:
    return "referee" in evidence.stages and evidence.stages["referee"].status == "ok"


def risk_of(context: RuleContext) -> Risk | None:
    """None with no fit, or if the change's files are unknown."""
    fit, evidence = context.config.risk, context.evidence
    if fit is None or not evidence.files:
        return None
    return Risk(value=chance(fit, features_of(evidence, fit.answers_from)), limit=fit.limit)


def risk_reasons(context: RuleContext) -> Iterator[Reason]:
    risk, fit, evidence = risk_of(context), context.config.risk, context.evidence
    if risk is None or fit is None or risk.is_low:
        return
    value, limit = f"{risk.value:.1%}", f"{risk.limit:.1%}"
    figures = f" ({value if value != limit else 'just over ' + limit}, and the limit is {limit})"
    stale = bool(evidence.answers and fit.answers_from not in (None, source_of_answers(evidence)))
    yield Reason(
        rule="high_risk",
        effect="hold",
        message=f"Changes like this one are too often fixed later{figures * context.config.show_scores}: "
        + "; ".join(_causes(evidence, fit)),
        remedy="Fit it again with `prgate replay --labels fixed --write`."
        if stale
        else "Have a person review it.",
    )


def waived_by_low_risk(context: RuleContext) -> tuple[str, ...]:
    """The rules that low risk waives for this change. Empty if it is no basis for it."""
    setting, evidence, risk = context.config.approve.low_risk, context.evidence, risk_of(context)
    if setting == "never" or risk is None or not risk.is_low or why_never_low_risk(evidence):
        return ()
    if is_complete(evidence):
        return () if failing_gates(evidence.answers, context.profile, context.questions) else _REPLACED
    return (*_REPLACED, "no_model") if setting == "always" and not evidence.failures else ()


def why_never_low_risk(evidence: Evidence) -> str | None:
    """What in the change always needs more than a low risk. No setting of a rule changes this."""
    for fact in evidence.facts:
        if fact.kind in _NEVER_LOW_RISK:
            return _NEVER_LOW_RISK[fact.kind]
    if any(not part.harmless for part in evidence.unseen):
        return "a part that was not read"
    for file in evidence.files:
        for name in file.names:
            if is_agent_instructions(name):
                return "agents' instructions"
            if (
                role_of(name) in ("manifest", "lockfile")
                or names_dependencies(name)
                or is_vendored(name)
                or package_format(name)
            ):
                return "a dependency change"
            if is_infrastructure(name) and not is_prose(name):
                return "infrastructure"
    return None


def _counted_files(evidence: Evidence) -> list[ChangedFile]:
    """Code and configuration, unless a proof shows its change to be harmless."""
    proven = {path for proof in evidence.proofs for path in proof.paths}
    proven -= {witness.path for witness in evidence.referee.witnesses}
    return [file for file in evidence.files if file.role in ("code", "manifest") and file.path not in proven]


def _causes(evidence: Evidence, fit: RiskFit) -> Iterator[str]:
    files, features = _counted_files(evidence), features_of(evidence, fit.answers_from)
    if files:
        added, removed = sum(file.added for file in files), sum(file.removed for file in files)
        yield (
            f"it adds {added:,} line{'s' * (added != 1)} of code and removes {removed:,}, "
            f"in {len(files):,} file{'s' * (len(files) != 1)}"
        )
    else:
        yield "it changes no code"
    if any(fit.weights.get(name) for name in ANSWERS):
        if fit.answers_from != source_of_answers(evidence):
            yield f"the fit needs answers from {fit.answers_from}"
        elif max(features[name] for name in ANSWERS if fit.weights.get(name)) >= 0.25:
            yield "the model thinks that it may need a fix"
    if fit.weights.get("witness") and features["witness"]:
        yield (
            "the referee found a change of behaviour" if referee_ran(evidence) else "the referee did not run"
        )
