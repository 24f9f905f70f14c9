"""Reads a test runner's report: JUnit XML, or the output of `go test -json`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal
from xml.etree import ElementTree

TestStatus = Literal["passed", "failed", "skipped"]
_GO_STATUS: dict[str, TestStatus] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_NODE_FAILURE = re.compile(r"^✖ (.+?)(?: \([\d.]+ms\))?\n((?:(?:  .*)?\n)*)", re.M)


@dataclass(frozen=True, slots=True)
class ReportedCase:
    """One test, or one file that failed to load. Runners disagree on what the three names hold."""

    name: str
    classname: str
    status: TestStatus
    file: str = ""
    suites: tuple[str, ...] = ()  # the names of the enclosing <testsuite> elements
    message: str = ""
    output: str = ""


def read_junit(data: bytes) -> list[ReportedCase]:
    """Raises `ValueError` if the report is not XML."""
    try:
        return list(_cases(ElementTree.fromstring(data), (), ""))
    except (ElementTree.ParseError, LookupError, RecursionError) as error:
        raise ValueError(str(error)) from error


def _cases(element: ElementTree.Element, suites: tuple[str, ...], file: str) -> Iterator[ReportedCase]:
    file = element.get("file") or file
    if element.tag != "testcase":
        inner = (*suites, element.get("name", "")) if element.tag == "testsuite" else suites
        for child in element:
            yield from _cases(child, inner, file)
        return
    name, classname = element.get("name", "").strip(), element.get("classname", "")
    failure = next((child for child in element if child.tag in ("failure", "error")), None)
    skipped = element.find("skipped") is not None
    if failure is None or (skipped and failure.tag == "failure"):  # node:test marks a failing todo as both
        yield ReportedCase(name, classname, "skipped" if skipped else "passed", file, suites)
    else:
        message, output = failure.get("message", ""), failure.text or ""
        yield ReportedCase(name, classname, "failed", file, suites, message, output)


def with_failed_parents(cases: list[ReportedCase], output: str) -> list[ReportedCase]:
    """node:test's JUnit report omits the failure of a test that has subtests, and of a hook that runs last.

    Its `spec` reporter lists them in `output`. The cases inside such a test are given its failure.
    """
    failures = dict(_NODE_FAILURE.findall(output.partition("✖ failing tests:\n")[2]))
    for case in cases:
        if case.status == "failed":
            failures.pop(case.name, None)
    return [
        replace(case, status="failed", output=failures[parent])
        if case.status == "passed" and (parent := next(filter(failures.__contains__, case.suites), None))
        else case
        for case in cases
    ]


def read_go_json(text: str) -> list[ReportedCase]:
    """A package that does not compile becomes one failed case with no name."""
    statuses: dict[tuple[str, str], TestStatus] = {}
    outputs: dict[tuple[str, str], list[str]] = defaultdict(list)
    build_output = []
    for line in text.splitlines():
        try:
            event = dict(json.loads(line))
        except (ValueError, TypeError):  # before Go 1.24, compiler errors are plain text
            build_output.append(f"{line}\n")
            continue
        key, action = (str(event.get("Package")), str(event.get("Test", ""))), str(event.get("Action"))
        if action == "build-output":
            build_output.append(str(event.get("Output")))
        elif action == "output":
            outputs[key].append(str(event.get("Output")))
        elif action in _GO_STATUS:
            statuses[key] = _GO_STATUS[action]
        elif action == "run":  # it stays failed if the process dies before the test ends
            statuses[key] = "failed"
    ran = {package for package, test in statuses if test}
    return [
        ReportedCase(test, package, status, output="".join(outputs[package, test] if test else build_output))
        for (package, test), status in statuses.items()
        if test or (status == "failed" and package not in ran)
    ]
