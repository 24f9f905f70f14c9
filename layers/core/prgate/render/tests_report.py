"""The report of `prgate verify` as plain sentences, for the terminal, the comment and the page."""

from prgate.domain.verify import VerifyFinding, VerifyReport

_TESTS_SHOWN = 10


def tests_headline(report: VerifyReport) -> str:
    count, missing = len(report.fail_before), len(report.missing_before)
    if count:
        tests = (
            "1 test fails on the old code and passes"
            if count == 1
            else f"{count} tests fail on the old code and pass"
        )
        how = "only because a name is new" if missing == count else f"{missing} only because a name is new"
        return f"{tests} on the new" + (f" ({how})" if missing else "")
    if report.errors:
        return "The tests gave no result"
    if report.runs:
        return "No test fails on the old code and passes on the new"
    return "The change adds or edits no test of a suite"


def hunks_line(report: VerifyReport) -> str | None:
    hunks = report.hunks
    counts = (
        (hunks.noticed, "noticed by a test"),
        (hunks.unnoticed, "not noticed"),
        (hunks.inseparable, "needed for the code to load"),
    )
    parts = ", ".join(f"{count} {what}" for count, what in counts if count)
    return f"Hunks of source, each undone in turn: {parts}" if parts else None


def tests_gaps(report: VerifyReport) -> list[str]:
    """What was not checked."""
    count = report.hunks.unchecked
    hunks = f"Not undone, for lack of time or of a passing test: {count} hunk{'s' * (count > 1)} of source"
    return [*report.notes, *[hunks] * bool(count)]


def finding_place(finding: VerifyFinding) -> str:
    return finding.test or (f"{finding.path}:{finding.line}" if finding.line else finding.path)


def report_lines(report: VerifyReport) -> list[str]:
    lines = [tests_headline(report), *(f"  {test}" for test in report.fail_before[:_TESTS_SHOWN])]
    if len(report.fail_before) > _TESTS_SHOWN:
        lines.append(f"  and {len(report.fail_before) - _TESTS_SHOWN} more")
    for finding in report.findings:
        lines += [f"{finding.kind}  {finding_place(finding)}", f"  {finding.detail}"]
    return [
        *lines,
        *filter(None, [hunks_line(report)]),
        *tests_gaps(report),
        *(f"error  {error}" for error in report.errors),
    ]
