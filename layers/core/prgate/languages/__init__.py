"""The one answer to which language a file is in, and what the file is for.

Everything exported here looks at a path or a line alone. Parsing is in `parsing` and `symbols`, which are not
imported here because they load tree-sitter.
"""

from prgate.languages.lexing import Language, is_import, language_of
from prgate.languages.manifests import is_lockfile, is_manifest, package_format
from prgate.languages.roles import (
    Role,
    is_notebook,
    is_prose,
    is_script,
    is_translation,
    is_vendored,
    role_of,
)
from prgate.languages.testfiles import is_named_as_test, is_test_path

__all__ = [
    "Language",
    "Role",
    "is_import",
    "is_lockfile",
    "is_manifest",
    "is_named_as_test",
    "is_notebook",
    "is_prose",
    "is_script",
    "is_test_path",
    "is_translation",
    "is_vendored",
    "language_of",
    "package_format",
    "role_of",
]
