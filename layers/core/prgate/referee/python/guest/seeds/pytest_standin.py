"""What a repository's tests get when they import pytest.

pytest itself would have to be compiled anew for every job, and a repository need not declare it.
A test that wants more than this offers is left out.
"""

import contextlib
import importlib
import math
import re
import sys
import warnings
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import SkipTest


class Mark:
    def __init__(self, name: str, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None) -> None:
        self.name, self.args, self.kwargs = name, args, kwargs or {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and not kwargs and callable(args[0]):
            args[0].pytestmark = [*getattr(args[0], "pytestmark", ()), self]
            return args[0]
        return Mark(self.name, args, kwargs)


class _Marks:
    def __getattr__(self, name: str) -> Mark:
        return Mark(name)


mark = _Marks()


class Fixture:
    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self.function, self.options = function, options


def fixture(function: Any = None, **options: Any) -> Any:
    return Fixture(function, options) if callable(function) else lambda inner: Fixture(inner, options)


class param:
    def __init__(self, *values: Any, marks: Any = (), id: object = None) -> None:
        self.values, self.marks = values, [marks] if isinstance(marks, Mark) else list(marks)


def raises(expected: Any, *args: Any, match: Any = None, **kwargs: Any) -> Any:
    if not args:
        return _raises(expected, match)
    with _raises(expected, match) as caught:
        args[0](*args[1:], **kwargs)
    return caught


@contextlib.contextmanager
def _raises(expected: Any, pattern: Any) -> Iterator[SimpleNamespace]:
    caught = SimpleNamespace()

    def match(wanted: Any) -> bool:
        assert re.search(wanted, str(caught.value))
        return True

    try:
        yield caught
    except expected as error:
        vars(caught).update(value=error, type=type(error), typename=type(error).__name__, match=match)
        match(pattern or "")
    else:
        fail("did not raise")


@contextlib.contextmanager
def warns(expected: Any = Warning, match: Any = None) -> Iterator[list[Any]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught
    assert not expected or any(issubclass(warning.category, expected) for warning in caught)


def deprecated_call(match: Any = None) -> Any:
    return warns(Warning)


class approx:
    def __init__(self, expected: Any, rel: float | None = None, abs: float | None = None, **_: Any) -> None:
        self.expected = expected
        self.tolerance = {"rel_tol": rel or (0 if abs else 1e-6), "abs_tol": abs or 1e-12}

    def __eq__(self, actual: Any) -> bool:
        return self._close(actual, self.expected)

    def _close(self, actual: Any, expected: Any) -> bool:
        if isinstance(expected, dict):
            return actual.keys() == expected.keys() and all(
                self._close(actual[key], expected[key]) for key in actual
            )
        if isinstance(expected, list | tuple):
            return len(actual) == len(expected) and all(map(self._close, actual, expected))
        return bool(actual == expected or math.isclose(actual, expected, **self.tolerance))


def fail(reason: str = "", **_: Any) -> None:
    raise AssertionError(reason)


def skip(reason: str = "", **_: Any) -> None:
    raise SkipTest(reason)


xfail = skip


def importorskip(name: str, *_: Any, **__: Any) -> Any:
    return importlib.import_module(name)


class MonkeyPatch:
    def __init__(self) -> None:
        self._undo = contextlib.ExitStack()
        self.undo = self._undo.close

    def setattr(self, target: Any, name: Any, *value: Any, raising: bool = True) -> None:
        from unittest import mock

        patch = mock.patch.object(target, name, *value, create=True) if value else mock.patch(target, name)
        self._undo.enter_context(patch)

    def setitem(self, mapping: Any, key: Any, value: Any) -> None:
        from unittest import mock

        self._undo.enter_context(mock.patch.dict(mapping, {key: value}))

    def setenv(self, name: str, value: str) -> None:
        self.setitem(sys.modules["os"].environ, name, value)

    def delenv(self, name: str, raising: bool = True) -> None:
        sys.modules["os"].environ.pop(name, None)


CaptureFixture = FixtureRequest = LogCaptureFixture = Config = list  # for annotations
