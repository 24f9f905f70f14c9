"""Builds the report from what each language knew beforehand and from the runner's untrusted reply."""

from collections.abc import Sequence

from prgate.domain.errors import RefereeError
from prgate.domain.referee import Finding, Function, PartialReportError, RefereeReport
from prgate.referee.language import Preparation
from prgate.referee.replies import ExamineReply, read_reply


def build_report(prepared: Sequence[Preparation], skipped: Sequence[Function], raw: object) -> RefereeReport:
    """`raw` is the runner's reply. It is ignored if no language had anything to run.

    Raises `PartialReportError` if a package that could not be fetched kept some code from running.
    """
    errors: list[RefereeError] = []
    functions: list[Function] = []
    findings: list[Finding] = []
    if any(part.request for part in prepared):
        reply = read_reply(ExamineReply, raw)
        owners = {
            name.partition("/")[2]: part
            for part in prepared
            for name in part.files
            if not name.startswith("deps/")
        }
        _check(reply, set(owners))
        for row in reply.functions:
            missing = owners[row.path].missing
            if error := missing.error_behind(row.reason or ""):
                errors.append(error)
            reason = missing.explain(row.reason) if row.reason and row.status == "not-run" else None
            functions.append(Function(**row.model_dump(exclude={"reason"}), reason=reason))
        findings += [Finding(**finding.model_dump()) for finding in reply.findings]
    functions += [*skipped, *(function for part in prepared for function in part.skipped)]
    findings += [finding for part in prepared for finding in part.findings]
    functions.sort(key=lambda function: (function.path, function.name))
    report = RefereeReport(functions=tuple(functions), findings=tuple(findings))
    if errors:
        raise PartialReportError(max(errors, key=lambda error: error.transient), report)
    return report


def _check(reply: ExamineReply, sent: set[str]) -> None:
    """The reply may name only files that were sent, and a function differs exactly if it has a witness."""
    witnessed = {(one.path, one.name) for one in reply.findings if one.kind == "behaviour-change"}
    differing = {(one.path, one.name) for one in reply.functions if one.status == "differs"}
    named = {finding.path for finding in reply.findings} | {function.path for function in reply.functions}
    if not named <= sent or witnessed != differing:
        raise RefereeError("The referee's reply does not fit the change")
