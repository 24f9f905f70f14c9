"""Decides what to do with an open pull request. Pure."""

from typing import Literal

from prgate.domain.record import Record

Trigger = Literal[
    "rejudge",  # someone with the right to do so asked for a new judgment
    "change",  # the pull request may have changed, or a retry is due
    "other",  # a sign-off, another check's result or a merge group
]
Step = Literal[
    "skip_draft",  # publish that a draft is not judged
    "decide_again",  # keep the evidence, and apply the present sign-offs and checks
    "judge",  # gather evidence, and keep the check pending through a transient failure
    "judge_once",  # gather evidence, and publish whatever comes of it
    "fail",  # publish the error that used up the job's attempts
]


def next_step(
    current: Record | None,
    trigger: Trigger,
    *,
    skips_draft: bool = False,
    interrupted: bool = False,
    out_of_attempts: bool = False,
) -> Step:
    """`current` is the stored verdict, if its fingerprint still matches.

    `skips_draft`: it is a draft, and the config does not judge drafts.
    `interrupted`: an earlier job began a judgment and did not finish it.
    """
    if skips_draft:
        return "decide_again" if current else "skip_draft"
    failures = current.failures if current else ()
    # Only a change retries a failed verdict, so a sign-off or another check's result costs no model call.
    retries = trigger == "change" and not out_of_attempts and any(stage.retry for stage in failures)
    if current and not (trigger == "rejudge" or retries or interrupted):
        return "decide_again"
    if out_of_attempts:
        return "fail"
    # A check that already shows a failure is not kept pending for that failure again.
    shows_failure = any(stage.rule != "config_invalid" for stage in failures)
    return "judge_once" if shows_failure and trigger != "rejudge" else "judge"
