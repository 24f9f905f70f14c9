"""The `added-tests` proof: test files only gain tests, and the imports that those need."""

import re
from collections.abc import Iterator, Sequence

from prgate.domain.change import Change, FileChange
from prgate.languages import is_named_as_test, is_test_path
from prgate.proofs.versions import FileVersions

MAX_FILE_BYTES = 512 << 10
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]s|[jt]sx|go|java|rb|rs)\Z")
_SUPPORT = re.compile(r"fixture|testdata|__mocks__|template", re.I)
# A framework loads all that is in these folders into the product, whatever its name.
_LOADED = re.compile(r"(?:^|/)(?:src/main|management/commands|pages/api)/|^(?:app|lib|config)/.*\.rb\Z")


def applies(file: FileChange) -> bool:
    path = file.path
    named = is_named_as_test(path) or (path.endswith(".rs") and is_test_path(path))
    if file.status not in ("added", "modified") or not named or not _SOURCE.search(path):
        return False
    if _SUPPORT.search(path.rpartition("/")[0]) or _LOADED.search(path):
        return False
    # Only an import may be rewritten, or a last line that had no line end.
    added = {text for _, text in file.added()}
    return all(
        text in added or re.search(r"\b(?:import|use)\b|^[\s\w]*\Z", text) for _, text in file.removed()
    )


def prove(files: Sequence[FileVersions], change: Change) -> Iterator[str]:
    from prgate.proofs.suite_statements import only_gains_tests  # loads the parsers

    for versions in files:
        texts = versions.texts() if len(versions.new) <= MAX_FILE_BYTES else None
        if texts and only_gains_tests(versions.path, *texts):
            yield versions.path
