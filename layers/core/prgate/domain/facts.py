"""Facts about a change that are computed, with no model."""

import re
from typing import Literal

from prgate.domain.frozen import Frozen

FactKind = Literal[
    "test_file_removed",
    "test_case_removed",
    "test_case_disabled",
    "migration",
    "auth_path",
    "debug_leftover",
    "debt_marker",
    "secret",
    "foreign_registry",
    "sensitive_path",
    "autorun_file",
    "hidden_unicode",
    "binary_file",
    "submodule",
    "symlink",
    "mode_changed",
    "assertion_weakened",
    "check_weakened",
    "suppression_added",
    "install_script",
]


class Fact(Frozen):
    """`line` is in the new file, or in the old one for something that was removed."""

    kind: FactKind
    path: str
    line: int | None = None
    detail: str = ""
    source: str | None = None  # of a `foreign_registry`: the URL that `lockfile_registries` could list


class Unseen(Frozen):
    """A part of the change that neither the model nor a rule could read."""

    path: str
    why: str
    harmless: bool = False  # only a note: a deleted binary, a raster image or a font


_DEFAULT_PORTS = {"https://": ":443", "http://": ":80"}
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://)(?:[^/?#\\]*@)?([^/?#\\]*)(.*)", re.S)


def normal_source(url: str) -> str:
    """Normalises a package source's URL: no credentials, a lower-case host, no final slash or `.git`."""
    if parts := _URL.fullmatch(url):
        url = (parts[1] + parts[2].removesuffix(_DEFAULT_PORTS.get(parts[1].lower(), ""))).lower() + parts[3]
    return url.rstrip("/").removesuffix(".git")
