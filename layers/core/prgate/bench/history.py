"""A clone's commits: which are fixes, and whose lines a later fix touched."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from prgate.bench.source import package_sources
from prgate.domain.change import Hunk
from prgate.domain.diff import decode, parse_hunks
from prgate.git import Clone
from prgate.languages import role_of
from prgate.replay.history.blame import FIX_WORD, blame, recognisable_lines, replacements

SIX_MONTHS = 183 * 24 * 3600

_NO_BUG = re.compile(
    r"\b(?:typos?|spelling|docs?|docstrings?|documentation|comments?|readme|changelog|examples?"
    r"|typing|typed|type[ -]?(?:hint|annot|check|ignore|def|sig|info|alias)\w*|annotations?|hints?"
    r"|return types?|fix(?:e[sd])? (?:the )?(?:types|type errors)|nit\w*|tweaks?|bench\w*|version|imports?"
    r"|mypy|pyright|pytype|lint\w*|flake8?|pylint|ruff|pep ?8|black|formatting|code ?style|pre-commit"
    r"|tests?|coverage|ci|build|merge|rebase|conflicts?|review|deprecat\w+|warnings?|messages?|wording"
    r"|refactor\w*|clean ?up|simplif\w+|renam\w+|perf|performance|optimi[sz]\w+|speed|release|bump|wip)\b"
    r"|^\W*(?:feat|add|implement|introduce|allow|support|revert|chore|style)|[✨📝♻🎨✅⚡🏷✏⬆🔖]",
    re.I,
)
# Words that fixes use without saying "fix". Too weak to make a case buggy, but enough to keep it from clean.
_PERHAPS_FIX = re.compile(
    r"\b(?:revert\w*|broken?|breaks?|incorrect\w*|correct\w*|wrong\w*|proper\w*|prevent\w*|ensure[sd]?"
    r"|handle[sd]?|avoid\w*|don'?t|do not|doesn'?t|no longer|fail\w*|leak\w*|race|hang|deadlock|issues?"
    r"|work ?around|restore[sd]?|missing|edge|guard|resolve[sd]?|closes?|respect|preserve|oops"
    r"|debug\w*|leftover|back|ignore[sd]?|instead of [A-Z_]+|forgot\w*|accident\w*|mistake\w*|should)\b",
    re.I,
)
_OTHER_AIM = re.compile(
    r"^(?:\W+|\w+: )*(?:add|feat|support|implement|introduce|allow|expose|remove|drop|delete|deprecate"
    r"|inline|extract|reorder|upgrade|bump)|refactor|rework|simplif|renam|clean ?up|optimi[sz]|[✨♻⚡🔥]",
    re.I,
)
_CHANGELOG = re.compile(r"(?:^|/)(?:change|history|news|release|versionhistory)[^/]*$|\.bugfix\b", re.I)
_TRAILING_REFERENCE = re.compile(r"\b(?:fix(?:e[sd])?|closes?):? +(?:issue +)?(?:#|gh-|https?://)\S+", re.I)


@dataclass(frozen=True)
class LoggedCommit:
    sha: str
    parent: str
    time: int
    message: str
    statuses: dict[str, str]  # by path
    sources: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def is_fix(self) -> bool:
        """A strict test: "fixes #12" or a bare "fix" counts only if the commit also changes a test."""
        subject = re.sub(r"`[^`]*`", "code", self.subject)
        if not FIX_WORD.search(subject) or _NO_BUG.search(subject):
            return False
        rest = _TRAILING_REFERENCE.sub("", subject)
        described = bool(FIX_WORD.search(rest)) and len(rest.split()) >= 3
        return described or any(role_of(path) == "test" for path in self.statuses)

    @property
    def may_be_fix(self) -> bool:
        return bool(FIX_WORD.search(self.message) or _PERHAPS_FIX.search(self.subject))

    @cached_property
    def states_another_aim(self) -> bool:
        return bool(_OTHER_AIM.search(self.subject))


class History:
    def __init__(self, clone: Clone, revision: str = "HEAD") -> None:
        self.clone = clone
        tip = clone.resolve(revision)
        options = ("--no-merges", "--min-parents=1", "--no-renames", "--name-status", "-z")
        log = decode(clone.git("log", *options, "--format=%x00%x00%H %P %ct%n%B", tip, "--"))
        commits = [_commit(entry) for entry in re.split(r"\0\0(?=[0-9a-f]{40,64} )", log)[1:]]
        sources = package_sources({path for commit in commits for path in commit.statuses})
        self._sources = sources
        commits = [replace(c, sources=tuple(filter(sources.__contains__, c.statuses))) for c in commits]
        self.commits = sorted((c for c in commits if c.sources), key=lambda c: (-c.time, c.sha))
        self.end = int(clone.git("log", "-1", "--format=%ct", tip, "--"))
        self._fixes = [commit for commit in self.commits if commit.may_be_fix]
        self._blamed: dict[tuple[str, str], set[str]] = {}
        self._hunks: dict[tuple[str, str], tuple[Hunk, ...]] = {}

    def sizes(self, commits: list[LoggedCommit]) -> dict[str, tuple[int, int]]:
        """The lines of package source that each commit adds and removes."""
        names = "".join(f"{commit.sha}\n" for commit in commits).encode()
        kinds = sorted({f":(top)*{PurePosixPath(p).suffix}" for commit in commits for p in commit.sources})
        options = ("--stdin", "-r", "-z", "--no-renames", "--numstat")
        output = self.clone.git("diff-tree", *options, "--", *kinds, stdin=names)
        sizes, sha = {}, ""
        for row in decode(output).split("\0"):
            match row.split("\t", 2):
                case [sha]:
                    sizes[sha] = (0, 0)
                case [added, removed, path] if added.isdigit() and path in self._sources:
                    sizes[sha] = (sizes[sha][0] + int(added), sizes[sha][1] + int(removed))
        return sizes

    def logs_a_fix(self, commit: LoggedCommit) -> bool:
        """A message can be silent about a fix that the changelog announces."""
        logs = [path for path in commit.statuses if _CHANGELOG.search(path) and role_of(path) == "docs"]
        entries = (text for path in logs for text in (path, *self._lines(commit, path, "+")))
        return any(FIX_WORD.search(text) or _PERHAPS_FIX.search(text) for text in entries)

    def stood_six_months(self, commit: LoggedCommit) -> bool:
        """SZZ: no fix changed its lines, added lines beside them, or put back lines that it removed."""
        if commit.time + SIX_MONTHS > self.end:
            return False
        # By a file's last name, so that a move of the package is followed.
        names = {PurePosixPath(path).name for path in commit.sources}
        removed = {text for path in commit.sources for text in self._lines(commit, path, "-")}
        for fix in self._fixes:
            if fix is commit or not 0 <= fix.time - commit.time <= SIX_MONTHS:
                continue
            for path in fix.sources:
                if PurePosixPath(path).name not in names or fix.statuses[path] != "M":
                    continue
                if removed & self._lines(fix, path, "+") or commit.sha in self._blame(fix, path):
                    return False
        return True

    def was_rewritten(self, commit: LoggedCommit) -> bool:
        """Whether any commit, fix or not, took away one of its lines within six months."""
        soon = [c for c in self.commits if 0 < c.time - commit.time <= SIX_MONTHS]
        for path in commit.sources:
            if last := next((c for c in soon if path in c.statuses), None):
                text = decode(self.clone.tree(last.sha).read([path]).get(path, b""))
                if self._lines(commit, path, "+") - {line.strip() for line in text.split("\n")}:
                    return True
        return False

    def _diff(self, commit: LoggedCommit, path: str) -> tuple[Hunk, ...]:
        if (commit.sha, path) not in self._hunks:
            options = ("-p", "-U1", "--text", "--no-ext-diff", "--no-textconv")
            patch = self.clone.git("diff-tree", *options, commit.parent, commit.sha, "--", _literal(path))
            _, found, body = decode(patch).partition("\n@@ ")
            self._hunks[commit.sha, path] = parse_hunks(f"@@ {body}") if found else ()
        return self._hunks[commit.sha, path]

    def _lines(self, commit: LoggedCommit, path: str, sign: str) -> set[str]:
        return recognisable_lines(self._diff(commit, path), sign)

    def _blame(self, fix: LoggedCommit, path: str) -> set[str]:
        if (fix.sha, path) not in self._blamed:
            lines = {
                line for run in replacements(self._diff(fix, path)) for line in run.removed or run.neighbours
            }
            self._blamed[fix.sha, path] = set(
                blame(self.clone, fix.parent, path, lines, fix.time - SIX_MONTHS - 1)
            )
        return self._blamed[fix.sha, path]


def _literal(path: str) -> str:
    return f":(top,literal){path}"


def _commit(entry: str) -> LoggedCommit:
    header, _, rest = entry.partition("\n")
    message, *fields = rest.split("\0")
    sha, parent, time = header.split()
    fields = [field for field in fields if field]
    statuses = {path: status.strip() for status, path in zip(fields[::2], fields[1::2], strict=False)}
    return LoggedCommit(sha, parent, int(time), message.strip(), statuses)
