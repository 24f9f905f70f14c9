"""A Django test runner that takes file names and writes JUnit XML.

It extends the project's own `TEST_RUNNER`, so whatever that sets up still happens. It runs in the project's
Python, where prgate need not be installed: `prgate verify` adds this folder to `PYTHONPATH`.
"""

# mypy: ignore-errors
from __future__ import annotations

import re
import traceback
import unittest
from argparse import ArgumentParser
from typing import Any
from xml.etree import ElementTree

from django.conf import settings
from django.test.utils import get_runner

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class JUnitRunner(get_runner(settings)):
    def __init__(self, *args: Any, junit: str, **options: Any) -> None:
        super().__init__(*args, **options)
        self._junit = junit
        self._report = ElementTree.Element("testsuite")

    @classmethod
    def add_arguments(cls, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--junit", required=True, help="Write JUnit XML to this file.")

    def run_tests(self, test_labels: list[str], *args: Any, **options: Any) -> int:
        modules = [re.sub(r"^\./|\.py$", "", label).replace("/", ".") for label in test_labels]
        failures = super().run_tests(modules, *args, **options)
        ElementTree.ElementTree(self._report).write(self._junit, "utf-8")
        return failures

    def get_resultclass(self) -> type:
        record = self._record

        class JUnitResult(super().get_resultclass() or unittest.TextTestResult):
            def addSuccess(self, test: unittest.TestCase) -> None:
                super().addSuccess(test)
                record(test)

            def addSkip(self, test: unittest.TestCase, reason: str) -> None:
                super().addSkip(test, reason)
                record(getattr(test, "test_case", test), "skipped")

            def addExpectedFailure(self, test: unittest.TestCase, error: Any) -> None:
                super().addExpectedFailure(test, error)
                record(test, "skipped")

            def addFailure(self, test: unittest.TestCase, error: Any) -> None:
                super().addFailure(test, error)
                record(test, "failure", error)

            def addError(self, test: unittest.TestCase, error: Any) -> None:
                super().addError(test, error)
                record(test, "error", error)

            def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, error: Any) -> None:
                super().addSubTest(test, subtest, error)
                if error:
                    record(test, "failure", error)

        return JUnitResult

    def _record(self, test: unittest.TestCase, outcome: str = "", error: Any = None) -> None:
        classname, _, name = test.id().rpartition(".")
        if fixture := re.fullmatch(r"(\w+) \((.+)\)", test.id()):  # such as "setUpClass (module.Class)"
            name, classname = fixture.groups()
        unloaded = classname == "unittest.loader._FailedTest"
        case = ElementTree.SubElement(self._report, "testcase", name=name)
        case.set("classname", "" if unloaded else classname)
        if outcome:
            text = "".join(traceback.format_exception_only(*error[:2])) if error else ""
            text = _NOT_IN_XML.sub("?", text)
            ElementTree.SubElement(case, outcome, message="" if unloaded else text).text = text
