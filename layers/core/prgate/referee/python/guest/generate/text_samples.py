"""Reads the texts in a repository's tests and test data, without running them.

A parser's tests hold many valid inputs, and only a few of those tests can be run for seeds.
"""

import ast
import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .strings import TOKEN

MAX_FILES = 12
MAX_BYTES = 400_000
MAX_SAMPLES = 2500
MIN_LENGTH, MAX_LENGTH = 3, 300
LITERAL = re.compile(
    r"""r?(\"\"\"(?s:.*?)\"\"\"|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|\#.*"""
)
# Blank lines, and the rulers that separate the examples of a fixture file.
BETWEEN_EXAMPLES = re.compile(r"\n\s*\n|^(?:\.|[`=-]{10,}.*)\n", re.M)


def read_samples(tests: Iterable[str], words: list[str]) -> list[str]:
    """From the files that mention `words` most often."""
    files = sorted(tests)[:300]
    data = sorted(path for folder in {os.path.dirname(file) for file in files} for path in _data_in(folder))  # noqa: PTH120
    texts = {path: _read(path) for path in (*files, *data[:200])}

    def relevance(path: str) -> int:
        name, text = path.rpartition("/")[2].lower(), texts[path].lower()
        return sum(min(text.count(word), 5) + 10 * (word in name) for word in map(str.lower, words))

    samples: dict[str, None] = {}
    room = MAX_BYTES
    for path in sorted(texts, key=relevance, reverse=True)[:MAX_FILES]:
        text = texts[path][:room]
        room -= len(text)
        found = _literals(text) if path.endswith(".py") else BETWEEN_EXAMPLES.split(text)
        samples |= dict.fromkeys(one for one in found if MIN_LENGTH <= len(one) <= MAX_LENGTH)
    return [sample for sample in list(samples)[:MAX_SAMPLES] if not TOKEN.search(sample)]


def _data_in(folder: str) -> Iterator[str]:
    if "test" in folder.rpartition("/")[2]:
        for inner, _, names in os.walk(folder):
            yield from (f"{inner}/{name}" for name in names if not name.endswith(".py"))


def _read(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8")[: MAX_BYTES // 2]
    except (OSError, UnicodeError):  # the file is only in the other version, or is not text
        return ""


def _literals(source: str) -> Iterator[str]:
    for match in LITERAL.finditer(source):
        if not (quoted := match[1]):
            continue
        if "\\" in quoted and match[0][0] != "r":
            with contextlib.suppress(SyntaxError, ValueError):
                yield ast.literal_eval(quoted)
        else:
            yield quoted[3:-3] if quoted[:3] in ('"""', "'''") else quoted[1:-1]
