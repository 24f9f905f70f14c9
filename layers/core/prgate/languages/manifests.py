"""Recognises lockfiles and package manifests by their paths."""

import re

# Written by a package manager. Each key is the name of a parser in `prgate.facts.lockfiles`.
LOCKFILES = {
    "npm": r"package-lock\.json|npm-shrinkwrap\.json",
    "yarn": r"yarn\.lock",
    "pnpm": r"pnpm-lock\.yaml",
    "bun": r"bun\.lock",
    "pylock": r"pylock(?:\.[^./]+)?\.toml",
    "pdm": r"pdm(?:\.[^./]+)?\.lock",
    "poetry": r"poetry\.lock",
    "uv": r"uv\.lock",
    "pipfile_lock": r"Pipfile\.lock",
    "cargo": r"Cargo\.lock",
    "bundler": r"Gemfile(?:[._-][\w.-]{1,40})?\.lock|gems\.locked|[^/]+\.gemfile\.lock",
    "go_sum": r"go\.sum|go\.work\.sum",
    "nuget": r"packages(?:\.[^/]+)?\.lock\.json",
    "gradle": r"(?:[\w-]+-)?gradle\.lockfile|dependency-locks/[^/]+\.lockfile",
    "swift": r"Package\.resolved",
    "pub": r"pubspec\.lock",
    "composer": r"composer\.lock",
}
# Written by people, and parsed too, because they say where packages come from.
SOURCE_LISTS = {
    "pipfile": r"Pipfile",
    "requirements": r"(?=[^/]*(?:requirements|constraints))[^/]*\.(?:txt|in)"
    r"|requirements/(?:[^/]+/)?[^/]+\.(?:txt|in)",
}
_FORMAT = re.compile(
    "(?:^|/)(?:"
    + "|".join(f"(?P<{name}>{path})" for name, path in (LOCKFILES | SOURCE_LISTS).items())
    + r")\Z"
)
# Manifests that are programs, such as setup.py and build.gradle, are left out: they count as code.
_MANIFEST = re.compile(
    r"package\.json|pnpm-workspace\.yaml|pyproject\.toml|Cargo\.toml|Gemfile|gems\.rb|go\.mod|go\.work"
    r"|pubspec\.yaml|composer\.json|pom\.xml|[^/]*\.versions\.toml|Directory\.Packages\.props|packages\.config"
)


def package_format(path: str) -> str | None:
    """The file's key in `LOCKFILES` or `SOURCE_LISTS`, if it has one."""
    found = _FORMAT.search(path)
    return found.lastgroup if found else None


def is_lockfile(path: str) -> bool:
    return package_format(path) in LOCKFILES


def is_manifest(path: str) -> bool:
    return package_format(path) in SOURCE_LISTS or bool(_MANIFEST.fullmatch(path.rpartition("/")[2]))
