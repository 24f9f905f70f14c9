"""The fixed holds for tests that gave no result or no report, and the checks of `[tests]` itself."""

from collections.abc import Iterator

from prgate.config import ConfigProblem
from prgate.domain.record import Reason
from prgate.domain.verify import VerifyConfig
from prgate.policy.context import RuleContext, listed

RULES = ("tests_error", "tests_missing")


def tests_reasons(context: RuleContext) -> Iterator[Reason]:
    evidence = context.evidence
    if evidence.tests.errors:
        yield Reason(
            rule="tests_error",
            effect="hold",
            message=f"The project's tests gave no result: {listed(evidence.tests.errors)}",
            remedy="Make `prgate verify` succeed and push again, or have a person review it.",
        )
    if evidence.tests_wait:
        yield Reason(
            rule="tests_missing",
            effect="hold",
            message=f"The report of the tests is missing: {evidence.tests_wait.cause}",
            remedy="The verdict is updated when the `prgate verify` job has run. Or have a person review it.",
        )


def suite_problems(config: VerifyConfig) -> Iterator[ConfigProblem]:
    if config.required and not config.suites:
        yield ConfigProblem(("tests", "required"), "needs at least one of [[tests.suites]]")
    for number, suite in enumerate(config.suites):
        at, words = ("tests", "suites", str(number)), (*suite.command, *suite.env.values())
        lists = ("{files}", "{dirs}")
        if not any("{junit}" in word for word in words) and "-json" not in suite.command:
            yield ConfigProblem((*at, "command"), "must write its JUnit report to {junit}")
        elif any(name in word and word != name for word in suite.command for name in lists):
            yield ConfigProblem((*at, "command"), "needs {files} or {dirs} as an argument of its own")
        if any("\0" in word for word in (*words, *suite.env, suite.directory)) or "=" in "".join(suite.env):
            yield ConfigProblem(at, "has a NUL character, or a variable with = in its name")
        if any("[masked " in word for word in words):
            yield ConfigProblem(at, "holds a credential: set that variable in the tests' environment instead")
        if suite.directory.startswith("/") or ".." in suite.directory.split("/"):
            yield ConfigProblem((*at, "directory"), "must be a folder inside the repository")
