"""What a file is for, by its path alone. When in doubt it is code, which is judged most strictly."""

import re
from functools import lru_cache
from typing import Literal

from prgate.languages.automation import autorun_kind, sensitive_kind
from prgate.languages.manifests import is_lockfile, is_manifest, package_format
from prgate.languages.testfiles import is_test_path

Role = Literal["code", "test", "docs", "manifest", "lockfile"]

_PROSE = re.compile(r".*\.(?:md|markdown|rst|adoc|asciidoc|rdoc|textile)", re.I | re.S)
_NOTICE = re.compile(
    r"(?:readme|licen[cs]e|copying|notice|authors|contributors|contributing|changelog|changes|history|news)"
    r"(?:-(?:mit|apache|bsd))?(?:\.txt)?",
    re.I,
)
# With no extension, a name such as `history` could be a program's. By convention, a notice has a capital.
_MAY_BE_A_PROGRAM = re.compile(
    r"(?:^|/)(?i:s?bin|scripts?|tools?|libexec|exe|hooks|hack|cmd|commands|ci)/(?:[^/]++/)*+[^/.]++\Z"
    r"|(?:^|/)(?!licen[cs]e|readme)[a-z][^/.]*+\Z"
)
_DOCS_FOLDER = re.compile(r"(?:^|/)(?:docs?|documentation|changelog\.d|newsfragments)/", re.I)
_IN_DOCS_FOLDER = re.compile(r"(?!cmakelists|robots).*\.(?:txt|png|jpe?g|gif|webp)", re.I | re.S)
# Instructions for a coding agent. Agents keep them in hidden folders, so a file in a hidden folder is prose
# only if it is a changeset, one of GitHub's templates, or directly in `.github/`.
_AGENT_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:(?:agents?|claude|gemini|qwen|warp|crush|skill|conventions|copilot-instructions)"
    r"(?:\.\w+)?\.md|llms(?:-full)?\.txt)\Z"
    r"|[./_-](?:prompt|instructions|agent|chatmode)\.(?:md|txt)\Z"
    r"|(?:^|/)(?:prompts?|skills|agents|instructions|chatmodes|\.(?!github/|changeset/)[^/]++)/"
    r"|(?:^|/)(?:prompt\.(?:md|txt)\Z|\.github/(?!(?:issue|pull_request)_template/)[^/]++/)",
    re.I,
)
_INSTRUCTION_FORMATS = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".txt", ".j2", ".jinja", ".yaml", ".yml")
_TRANSLATION = re.compile(
    r"\.(?:po|pot|xlf|xliff|arb|ftl|(?:xc)?strings|resx)\Z|(?:^|/)lang/[a-z]{2}(?:_\w{2,8})?/\w+\.php\Z"
    r"|(?:^|/)messages(?:/[a-z]{2}(?:[-_]\w{2,8})?\.json|_[a-z]{2}(?:_\w{2,8})?\.properties)\Z"
    r"|(?:^|/)(?:_?locales?|i18n|l10n|lang|translations?|values-[\w-]{2,12})/"
    r"(?:[^/]+/){0,3}[^/]+\.(?:json|ya?ml|xml|properties)\Z",
    re.I,
)
_SCRIPT = re.compile(
    # The word must end a folder's or a file's name. The Java package `com/example/` does not count.
    r"(?:^|[/_.-])(?<!\bcom/)(?<!\borg/)(?:s?bin|scripts?|tools?|cli|cmd|commands?|examples?|samples?|demos?"
    r"|docs?|bench(?:es|marks?)?|sandbox|playground)(?:/|\.\w+\Z)"
    r"|(?:^|/)(?:(?:example|demo|bench(?:mark)?)s?[_-]|(?:_*main_*|program|setup|noxfile|manage|build|seeds)\.\w+\Z)"
    r"|^tasks[/.]|\.(?:rake|gradle|kts|conf(?:ig)?\.\w+)\Z",
    re.I,
)
_VENDORED = re.compile(r"(?:^|/)(?:vendor|node_modules|third_party|dist)/|\.min\.\w+\Z")


@lru_cache(maxsize=4096)  # many facts and rules ask about each path
def role_of(path: str) -> Role:
    if sensitive_kind(path) or autorun_kind(path):
        return "code"
    if is_lockfile(path):
        return "lockfile"
    if is_manifest(path):
        return "manifest"
    # Prose in a test folder is test data, unless that folder is inside the top-level docs.
    if is_test_path(path) and not (is_prose(path) and _DOCS_FOLDER.match(path)):
        return "test"
    return "docs" if is_prose(path) else "code"


def is_prose(path: str) -> bool:
    """Whether the file is written for people to read, and no program or agent takes orders from it."""
    name = path.rpartition("/")[2]
    return bool(
        _PROSE.fullmatch(name)
        or (_NOTICE.fullmatch(name) and not _MAY_BE_A_PROGRAM.search(path))
        or (_DOCS_FOLDER.search(path) and _IN_DOCS_FOLDER.fullmatch(name) and not package_format(path))
    ) and not _AGENT_INSTRUCTIONS.search(path)


def is_agent_instructions(path: str) -> bool:
    """Whether the file is a prompt, or text that a coding agent takes orders from."""
    if re.search(r"(?:^|/)\.(?:cursor|windsurf|cline|roo)rules\b", path):
        return True
    return bool(_AGENT_INSTRUCTIONS.search(path)) and path.lower().endswith(_INSTRUCTION_FORMATS)


def is_translation(path: str) -> bool:
    return bool(_TRANSLATION.search(path))


def is_script(path: str) -> bool:
    """Whether the path suggests a tool, an example or an entry point, and not library code."""
    return bool(_SCRIPT.search(path))


def is_vendored(path: str) -> bool:
    """Whether the file is a copy of another project's code, or the output of a build."""
    return bool(_VENDORED.search(path))


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")
