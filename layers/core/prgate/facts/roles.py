"""What a file is for, by its path alone. When in doubt it is code, which is judged most strictly."""

import re
from typing import Literal

from prgate.facts.lockfiles.formats import format_of
from prgate.facts.paths import is_autorun, is_sensitive
from prgate.facts.testcases.frameworks import is_test_path

Role = Literal["code", "test", "docs", "manifest", "lockfile"]

# Files that only declare. Those that are programs, such as setup.py and build.gradle, are code.
_MANIFEST = re.compile(
    r"package\.json|pnpm-workspace\.yaml|pyproject\.toml|Cargo\.toml|Gemfile|gems\.rb|go\.mod|go\.work"
    r"|pubspec\.yaml|composer\.json|pom\.xml|[^/]*\.versions\.toml|Directory\.Packages\.props|packages\.config"
)
_PROSE = re.compile(r".*\.(?:md|markdown|rst|adoc|asciidoc|rdoc|textile)", re.I | re.S)
_NOTICE = re.compile(
    r"(?:readme|licen[cs]e|copying|notice|authors|contributors|contributing|changelog|changes|history|news)"
    r"(?:-(?:mit|apache|bsd))?(?:\.txt)?",
    re.I,
)
_DOCS_FOLDER = re.compile(r"(?:^|/)(?:docs?|documentation|changelog\.d|newsfragments)/", re.I)
_IN_DOCS_FOLDER = re.compile(r"(?!cmakelists|robots).*\.(?:txt|png|jpe?g|gif|webp)", re.I | re.S)
# Markdown that an agent obeys. Their tools keep it in hidden folders, so only GitHub's own counts as prose.
_STEERS_AN_AGENT = re.compile(
    r"(?:^|/)(?:(?:agents?|claude|gemini|qwen|warp|crush|skill|conventions|copilot-instructions)"
    r"(?:\.\w+)?\.md|llms(?:-full)?\.txt)\Z"
    r"|[./_-](?:prompt|instructions|agent|chatmode)\.(?:md|txt)\Z"
    r"|(?:^|/)(?:prompts?|skills|agents|instructions|chatmodes|\.(?!github/|changeset/)[^/]++)/"
    r"|(?:^|/)(?:prompt\.(?:md|txt)\Z|\.github/(?!(?:issue|pull_request)_template/)[^/]++/)",
    re.I,
)
_TRANSLATION = re.compile(
    r"\.(?:po|pot|xlf|xliff|arb|ftl|strings|resx)\Z|(?:^|/)lang/[a-z]{2}(?:_\w{2,8})?/\w+\.php\Z"
    r"|(?:^|/)(?:_?locales?|i18n|l10n|lang|translations?|values-[\w-]{2,12})/"
    r"(?:[^/]+/){0,3}[^/]+\.(?:json|ya?ml|xml|properties)\Z",
    re.I,
)


def role_of(path: str) -> Role:
    if is_sensitive(path) or is_autorun(path):
        return "code"
    if lock_format := format_of(path):
        return "lockfile" if lock_format.generated else "manifest"
    if _MANIFEST.fullmatch(path.rpartition("/")[2]):
        return "manifest"
    # Prose among the tests is their data, unless it is a page about them.
    if is_test_path(path) and not (is_prose(path) and _DOCS_FOLDER.match(path)):
        return "test"
    return "docs" if is_prose(path) else "code"


def is_prose(path: str) -> bool:
    """Written for people to read, and neither run nor obeyed."""
    name = path.rpartition("/")[2]
    return bool(
        _PROSE.fullmatch(name)
        or _NOTICE.fullmatch(name)
        or (_DOCS_FOLDER.search(path) and _IN_DOCS_FOLDER.fullmatch(name) and not format_of(path))
    ) and not _STEERS_AN_AGENT.search(path)


def is_translation(path: str) -> bool:
    return bool(_TRANSLATION.search(path))
