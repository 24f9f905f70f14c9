"""Recognises test files by their paths."""

import re

from prgate.languages import lexing

_FILE_NAMES = {
    lexing.PYTHON: r"test_.*|.*_tests?\.py|tests?\.py",
    lexing.JAVASCRIPT: r".*[._-](?:test|spec|cy|e2e)(?:-d)?\.\w+|test(?:-.*)?\.\w+",
    lexing.GO: r".*_test\.go",
    lexing.RUST: r"tests?\.rs|.*_tests?\.rs",
    lexing.JVM: r".*(?:Tests?|TestCase|IT)\.\w+",
    lexing.RUBY: r".*_(?:spec|test)\.rb|test_.*",
    lexing.CSHARP: r".*Tests?\.cs",
    lexing.PHP: r".*Test\.php",
    lexing.SWIFT: r".*Tests?\.swift",
    lexing.CPP: r".*(?:[_-](?:unit)?tests?|Tests?)\.(?:cc|cpp|cxx)",
}
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|e2e|cypress|testdata|(?:unit|integration)[_-]?tests?"
    r"|[a-z]\w{0,40}Test|[^/]{0,200}[._-](?:Unit|Integration)?Tests?|Tests?|[^/]{0,200}\.Specs)/"
)


def is_named_as_test(path: str) -> bool:
    """Whether a test runner would pick the file up by its name."""
    language = lexing.language_of(path)
    name = path.rpartition("/")[2]
    return language in _FILE_NAMES and bool(re.fullmatch(_FILE_NAMES[language], name, re.S))


def is_test_path(path: str) -> bool:
    """Whether the file is a test, or supports tests as a fixture, a helper or data."""
    return is_named_as_test(path) or bool(_TEST_FOLDER.search(path)) or path.endswith("conftest.py")
