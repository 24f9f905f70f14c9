"""The rules that read the model's answers."""

from collections.abc import Iterator

from prgate.domain.config import Effect
from prgate.domain.record import Reason
from prgate.policy.context import RuleContext, listed, unique
from prgate.policy.profiles import parts_of, score_of

RULES = ("low_score", "unstable", "model_version", "uncalibrated")
_REFIT = "Run `prgate replay --write` and commit its [calibration]"


def question_reasons(context: RuleContext) -> Iterator[Reason]:
    evidence = context.evidence
    for name, question in context.questions.items():
        answer = evidence.answers.get(name)
        if answer is None or isinstance(answer.value, str) or not question.accepts(answer.value):
            continue
        kinds = question.hold_at_given[0] if question.hold_at_given else ()
        agreeing = [fact for fact in evidence.facts if fact.kind in kinds] if kinds else []
        hold_at = question.given({fact.kind for fact in agreeing}).hold_at
        limits: list[tuple[Effect, float | None]] = [("deny", question.deny_at), ("hold", hold_at)]
        paths = unique(fact.path for fact in agreeing)
        for effect, limit in limits:
            if question.reaches(answer.value, limit):
                when = f"from {limit:g}" if question.bad == "high" else f"at {limit:g} or less"
                figures = f"the model says {_figure(answer.value, limit)}, a {effect} {when}"
                message = _worded(context, question.problem, figures)
                yield Reason(rule=name, effect=effect, message=message, remedy=question.remedy, paths=paths)
                break


def score_reasons(context: RuleContext) -> Iterator[Reason]:
    score, profile = context.score, context.profile
    if score is None:
        return
    if score <= profile.deny_at or score < profile.approve_at:
        denied = score <= profile.deny_at
        band = f"denies at {profile.deny_at:g} or less" if denied else f"approves from {profile.approve_at:g}"
        weakest = context.questions[_weakest(context)]
        figures = f"the score is {_figure(score, profile.approve_at)}, and {context.profile_name} {band}"
        yield Reason(
            rule="low_score",
            effect="deny" if denied else "hold",
            message=_worded(context, weakest.problem, figures),
            remedy=weakest.remedy,
        )
    elif round(score - profile.approve_at, 6) <= context.config.borderline_margin:
        other = score_of(context.evidence.answers, profile, context.questions, reverse=True)
        if other is not None and other < profile.approve_at:
            bar = profile.approve_at
            figures = f"{_figure(score, bar)}, then {_figure(other, bar)}, and approval starts at {bar:g}"
            yield Reason(
                rule="unstable",
                effect="hold",
                message=_worded(
                    context,
                    "The score is borderline: it is too low when the questions are asked in another way",
                    figures,
                ),
                remedy=f"{context.questions[_weakest(context)].remedy} Or have a person review it.",
            )


def _worded(context: RuleContext, problem: str, figures: str) -> str:
    return f"{problem} ({figures})" if context.config.show_scores else problem


def _figure(value: float, threshold: float | None) -> str:
    """Formats a value to two decimals, or more if rounding would make it equal the threshold."""
    return f"{value:g}" if value != round(value, 2) == threshold else f"{value:.2f}"


def _weakest(context: RuleContext) -> str:
    """The question that lowers the score the most."""
    weights, gates = parts_of(context.profile, context.questions)
    answers = context.evidence.answers
    asked = (name for name in (*weights, *gates) if name in answers)
    good = {
        n: context.questions[n].goodness(answers[n].value)
        for n in asked
        if context.questions[n].accepts(answers[n].value)
    }
    capping = [name for name in gates if name in good and round(good[name], 6) == context.score]
    return capping[0] if capping else max(weights, key=lambda name: weights[name] * (1 - good[name]))


def calibration_reasons(context: RuleContext) -> Iterator[Reason]:
    config, versions = context.config, context.evidence.model.versions
    fit = config.calibration
    if len(versions) > 1:
        message = f"The answers come from several versions of the model: {listed(versions)}"
        remedy = "Judge it again, and pin the model's id to one version."
        yield Reason(rule="model_version", effect="hold", message=message, remedy=remedy)
    elif fit and versions and versions[0] != fit.model_version:
        message = f"The model is now {versions[0]}, and the calibration is for {fit.model_version}"
        remedy = f"{_REFIT}, or pin the model's id to the old version."
        yield Reason(rule="model_version", effect="hold", message=message, remedy=remedy)
    if config.mode == "enforce" and not (context.calibrated or config.allow_uncalibrated):
        state = "it was fitted for other questions, profiles or another model" if fit else "there is none"
        message = f"Enforce mode needs a current calibration, and {state}"
        remedy = f"{_REFIT}, or set `allow_uncalibrated = true`."
        yield Reason(rule="uncalibrated", effect="hold", message=message, remedy=remedy)
