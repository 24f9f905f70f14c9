"""What a run ends with: its summary, its outputs, a line in the log and its exit code."""

import os
from dataclasses import dataclass
from pathlib import Path

from prgate.action.inputs import Inputs
from prgate.domain.record import SEVERITY, Decision, Record
from prgate.lifecycle.items import CheckReport
from prgate.render.text import printable, prose

NO_KEY = (
    "This job has no model key. GitHub gives no secrets to a fork's or Dependabot's `pull_request` run, "
    "and the referee's job must have none. To have the model asked, pass `typesafe-api-key` or "
    "`openrouter-api-key` to a job on `pull_request_target`."
)
_WITHOUT_RECORD: dict[str, Decision] = {"success": "approve", "failure": "deny"}


@dataclass(frozen=True, slots=True)
class RunResult:
    report: CheckReport
    record: Record | None = None  # None where nothing was judged, as for a draft
    notice: str = ""  # a line about sign-offs, for the comment
    comment_url: str = ""
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()  # each fails the job, since a pass or a review may be out of date

    @property
    def decision(self) -> Decision:
        return self.record.verdict if self.record else _WITHOUT_RECORD.get(self.report.result, "needs-human")


def finish(result: RunResult, inputs: Inputs) -> int:
    unasked = result.record and any(reason.rule == "no_model" for reason in result.record.reasons)
    notes = [NO_KEY] * bool(unasked and inputs.keyless) + [
        prose(text) for text in (*result.errors, *result.warnings)
    ]
    heading = [] if result.record else [f"### prgate: {result.report.title}"]
    _append("GITHUB_STEP_SUMMARY", "\n\n".join([*heading, result.report.summary, *notes]) + "\n")
    _append("GITHUB_OUTPUT", "".join(f"{k}={printable(v)}\n" for k, v in _outputs(result).items()))
    for text in result.warnings:
        log(text, "warning")
    for text in result.errors:
        log(text, "error")
    log(result.report.title)
    return int(bool(result.errors) or _fails(result, inputs))


def log(text: str, level: str | None = None) -> None:
    """Prints a line whose text cannot act as a workflow command. The runner obeys `##[` even in mid-line."""
    text = printable(text).replace("##[", "## [")
    print(f"::{level}::prgate: {text.replace('%', '%25')}" if level else f"prgate: {text}", flush=True)


def _outputs(result: RunResult) -> dict[str, str]:
    record = result.record
    answer = record.answers.get("verdict") if record else None
    return {
        "decision": result.decision,
        "composite": _two_places(record.score if record else None),
        "model-verdict": str(answer.value) if answer else "",
        "model-verdict-confidence": _two_places(answer.confidence if answer else None),
        "hard-rule-hits": ",".join(_hits(record)),
        "comment-url": result.comment_url,
    }


def _fails(result: RunResult, inputs: Inputs) -> bool:
    record = result.record
    strict = inputs.fail_on_finding or (record and record.config.fail_on_finding)
    if strict and inputs.referees and record and record.referee_objects:
        return True
    fail_on = inputs.fail_on or ("none" if result.report.result == "neutral" else "needs-human")
    if fail_on == "none" or result.report.result == "success":
        return False
    return SEVERITY[result.decision] >= SEVERITY["deny" if fail_on == "deny" else "needs-human"]


def _hits(record: Record | None) -> list[str]:
    fired = (reason.rule for reason in (record.reasons if record else ()) if reason.effect != "note")
    return [rule for rule in dict.fromkeys(fired) if rule != "low_score"]


def _two_places(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
