"""Holds for a stage that failed or never ran. Only `no_model` can be waived, and no config tunes them."""

from collections.abc import Iterator

from prgate.domain.evidence import StageName
from prgate.domain.record import Reason
from prgate.policy.context import RuleContext, listed
from prgate.rubric import with_reversed

_AGAIN = "Judge it again once the cause is gone, or have a person review it."
RULES = {
    "no_model": (
        "No model was asked",
        "Set PRGATE_PROVIDER, such as to bedrock, anthropic or openai; for a stack, run `prgate setup`. "
        "Or have a person review it.",
    ),
    "empty_change": ("There is nothing to judge", "Check the branch and its base, or commit the work."),
    "model_error": ("The model gave no valid answer", _AGAIN),
    "budget": ("The model was not asked", "Raise the budget or wait for it to renew, then judge it again."),
    "github_error": ("GitHub could not be read", _AGAIN),
    "referee_error": ("The referee failed", _AGAIN),
    "internal_error": (
        "prgate failed",
        "Judge it again. If it fails again, report it and have a person review.",
    ),
    "config_invalid": (
        "The base branch's config does not load",
        "Fix it in a pull request of its own, which a person signs off. `prgate config validate` checks it.",
    ),
}
_ALWAYS: tuple[StageName, ...] = ("read", "config", "facts", "questions", "referee")


def stage_reasons(context: RuleContext) -> Iterator[Reason]:
    evidence = context.evidence
    causes: dict[str, list[str]] = {}
    for name, stage in evidence.stages.items():
        if name != "reviewer" and (stage.status == "failed" or stage.rule):
            rule = stage.rule if stage.rule in RULES else "internal_error"
            if rule == "no_model" and (name, stage.status) != ("questions", "off"):
                rule = "internal_error"
            causes.setdefault(rule, []).append(stage.cause or f"the {name} stage failed")
    # No stage reported a failure. As a safeguard, check that every stage and every answer is really there.
    # `no_model` is no failure, and a basis can waive it, so it must not switch this check off.
    if causes.keys() <= {"no_model"} and (missing := _missing_stages(context)):
        causes["internal_error"] = [f"the {name} stage did not run" for name in missing]
    if not causes and not any(part.path == "" for part in evidence.unseen):
        if unanswered := _unanswered(context):
            causes["model_error"] = [f"nothing for {listed(unanswered)}"]
        elif context.score is None or not evidence.model.versions:
            causes["model_error"] = ["the answers give no score, or name no version"]
    for rule, found in causes.items():
        message, remedy = RULES[rule]
        yield Reason(rule=rule, effect="hold", message=f"{message}: {listed(found)}", remedy=remedy)
    if evidence.standing_deny:
        yield Reason(
            rule="standing_deny",
            effect="deny",
            message=f"This commit was denied before a stage failed: {listed(evidence.standing_deny)}",
            remedy="Push a fix, or judge it again once every stage works.",
        )
    if (reviewer := evidence.stages.get("reviewer")) and reviewer.status == "failed":
        yield Reason(
            rule="reviewer_error",
            effect="note",
            message=f"The line reviewer failed: {reviewer.cause}",
            remedy="Judge it again for its findings. The verdict does not depend on them.",
        )


def _missing_stages(context: RuleContext) -> list[str]:
    stages = context.evidence.stages
    needed = ("read", "config", "facts")
    return [
        name for name in _ALWAYS if name not in stages or (name in needed and stages[name].status != "ok")
    ]


def _unanswered(context: RuleContext) -> list[str]:
    answers, witnessed = context.evidence.answers, bool(context.evidence.witnesses)
    return [
        name
        for name, question in with_reversed(context.questions).items()
        if (witnessed or question.sees != "witnesses")
        and not (name in answers and question.accepts(answers[name].value))
    ]
