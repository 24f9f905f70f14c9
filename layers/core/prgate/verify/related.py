"""Chooses the test files that are most likely to exercise a changed file."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from prgate.domain.change import FileChange
from prgate.domain.verify import SuiteConfig
from prgate.languages import is_named_as_test, is_vendored, language_of
from prgate.verify.plan import VerifyPlan, holds_tests

_MAX_FILES_READ = 5000
_WORD = re.compile(rb"[A-Za-z_][\w-]{2,}")
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "conftest")


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    file = PurePosixPath(path)
    stem = file.name.partition(".")[0]
    return file.parent.name if stem in _NAMED_BY_FOLDER else stem


class RelatedTests:
    def __init__(self, plan: VerifyPlan, suite: SuiteConfig) -> None:
        self._plan = plan
        self._suite = suite

    def of(self, file: FileChange, most: int) -> list[str]:
        """At most `most` files, closest first. A suite with no more files than that is returned whole.

        Names alone would miss a test that reaches the code through a caller. So the modules that import the
        file count too, and so does a place in the same part of the tree.
        """
        name = module_name(file.path)
        changed = _words(line.encode() for hunk in file.hunks for line in (hunk.section, *hunk.lines))
        callers = {module_name(path) for path, words in self._other_words.items() if name.encode() in words}
        counts = {word: sum(word in words for words in self._test_words.values()) for word in changed}

        def closeness(path: str) -> float:
            words, tested = self._test_words[path], re.sub(r"^test_|_(?:test|spec)s?$", "", module_name(path))
            return (
                4 * (tested == name)
                + 2 * (name.encode() in words)
                + (tested in callers or any(caller.encode() in words for caller in callers))
                + min(sum(1 / counts[word] for word in changed & words), 4)  # rare words tell the most
                + len(set(PurePosixPath(path).parents) & set(PurePosixPath(file.path).parents))
            )

        return sorted(self._test_words, key=lambda path: (-closeness(path), path))[:most]

    @cached_property
    def languages(self) -> set[object]:
        return {language_of(path) for path in self._test_paths}

    @cached_property
    def _test_paths(self) -> list[str]:
        paths = (
            path for path in self._plan.change.head.entries() if self._plan.suite_of(path) is self._suite
        )
        return sorted(filter(language_of, paths), key=lambda path: not is_named_as_test(path))

    @cached_property
    def _test_words(self) -> dict[str, set[bytes]]:
        contents = self._read(self._test_paths).items()
        return {path: _words([data]) for path, data in contents if holds_tests(path, data)}

    @cached_property
    def _other_words(self) -> dict[str, set[bytes]]:
        """The words on the import lines of the source files."""
        paths = (
            path
            for path in self._plan.change.head.entries()
            if language_of(path) in self.languages and not (self._plan.suite_of(path) or is_vendored(path))
        )
        return {path: _words(import_lines(data)) for path, data in self._read(paths).items()}

    def _read(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        return self._plan.change.head.read(list(paths)[:_MAX_FILES_READ])


def import_lines(data: bytes) -> list[bytes]:
    return re.findall(
        rb"^(?:(?:from|import(?! type)|use|\} from) .*|.*\brequire(?:_relative)?[( ].*)", data, re.M
    )


def _words(texts: Iterable[bytes]) -> set[bytes]:
    return set(_WORD.findall(b"\n".join(texts)))
