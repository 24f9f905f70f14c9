"""Builds the report from what each language knew beforehand and from the runner's checked reply."""

from collections.abc import Sequence

from prgate.domain.errors import RefereeError
from prgate.domain.referee import Finding, Function, PartialReportError, RefereeReport
from prgate.referee.language import Preparation
from prgate.referee.replies import ExamineReply


def build_report(
    prepared: Sequence[Preparation],
    skipped: Sequence[Function],
    reply: ExamineReply,
    failure: RefereeError | None,
) -> RefereeReport:
    """Raises `PartialReportError` after a `failure`, or if a failed fetch kept some code from running."""
    errors = [failure] if failure else []
    owners = {path: part for part in prepared for path in part.paths}
    functions = [*skipped, *(function for part in prepared for function in part.skipped)]
    for row in reply.functions:
        missing = owners[row.path].missing
        if error := missing.error_behind(row.reason or ""):
            errors.append(error)
        reason = missing.explain(row.reason) if row.reason and row.status == "not-run" else None
        functions.append(Function(**row.model_dump(exclude={"reason"}), reason=reason))
    functions.sort(key=lambda function: (function.path, function.name))
    findings = [Finding(**finding.model_dump()) for finding in reply.findings]
    findings += [finding for part in prepared for finding in part.findings]
    report = RefereeReport(functions=tuple(functions), findings=tuple(findings))
    if errors:
        raise PartialReportError(max(errors, key=lambda error: error.transient), report)
    return report
