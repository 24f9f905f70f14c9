"""Finds the pull requests of a clone whose code a later fix had to change."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from prgate.domain.diff import decode
from prgate.git import Clone
from prgate.git.command import GitError
from prgate.git.tree import read_blobs
from prgate.languages import language_of
from prgate.languages.lexing import GO, PYTHON
from prgate.replay.history.blame import FIX_WORD, Replacement, blame, recognisable_lines, replacements
from prgate.replay.history.labels import FIX_WINDOW, ClosedPull
from prgate.replay.history.patches import Patch, code_patches
from prgate.replay.parallel import Workers

# A fix above either limit is a sweep: most of the lines that it touches were not wrong.
MAX_FIX_FILES = 10
MAX_FIX_LINES = 200
# A longer fix also tidies the code around the fault. It blames only whoever wrote a third of the lines.
FOCUSED_FIX_LINES = 50
# Titles that say "fix" and mend no bug. The last line is "Show tags, fixes #12": features close issues too.
_NO_BUG = re.compile(
    r"^\W*(?:feat|chore|style|docs?|tests?|refactor|add|implement)\b|\(deps(?:-dev)?\)"
    r"|\b(?:typos?|spelling|wording|grammar|\w*lint\w*|mypy|pyright|flake8|ruff|rubocop|prettier|formatting"
    r"|code ?style|type[ -]?(?:hint|annot|check)\w*|deprecat\w+|bump|merge conflicts?|pre-commit)\b"
    r"|\bfix(?:e[sd])?[ :(]+(?:\w+ )?(?:tests?|specs?|docs?|types|typings?|warnings?)(?:\)|\W*$)"
    r"|\bin (?:the )?(?:docs|documentation|readme)\W*$"
    r"|^(?:(?!fix|bug|crash|regression).){10,}(?:fix(?:e[sd])?):? +#\d+\W*$",
    re.IGNORECASE,
)
_LAYOUT = re.compile(r"""[\s"',;]+""")
_IMPORT = re.compile(r"\s*(?:import\b|from \S+ import\b|use \S+;)")
_GO_IMPORTS = re.compile(r"^import \([^()]*+\)", re.MULTILINE)
# In lexed code a string is a run of quotes. A docstring opens the file, or the block after a colon.
_DOCSTRING = re.compile(r'(?:\A\s*+|: *+\r?\n\s*+)"{6,}')


@dataclass(slots=True)
class _Summary:
    """What the search needs of one pull request's diff."""

    removed: set[tuple[str, str]]  # the path and text of each line that it took out
    only_formats: bool
    unreadable: bool
    focused: bool = True
    restored: set[tuple[str, str]] = field(default_factory=set)  # of a fix: the lines that it put in
    suspect_lines: dict[str, set[int]] = field(default_factory=dict)  # of a fix: the lines to blame


def says_fix(title: str) -> bool:
    title = re.sub(r"`[^`]*`", "code", title[:300])
    return title.lower().startswith("revert") or bool(FIX_WORD.search(title) and not _NO_BUG.search(title))


def first_fixes(
    clone: Clone, prs: Sequence[ClosedPull], commits: Mapping[str, ClosedPull], work: Workers
) -> dict[str, ClosedPull]:
    """The first fix of each pull request that had one in time, by its key.

    `prs` are oldest first, and `commits` says which of them each commit of the main line belongs to.
    A fix counts against whoever wrote the code that it rewrites, or removed a line that it puts back.
    One that only adds code counts against whoever wrote the lines beside it.
    """
    read = work.in_batches("reading diffs", partial(_summaries, clone), prs)
    summaries = [summary for batch in read for _, summary in batch]
    for pr, summary in zip(prs, summaries, strict=True):
        if summary.unreadable and says_fix(pr.title):
            work.say(f"{pr.name} is a fix whose diff cannot be read, so it labels nothing")
    formatting = [pr for pr, summary in zip(prs, summaries, strict=True) if summary.only_formats]

    def writers(place: int) -> Counter[str]:
        """How many of the fix's suspect lines each pull request wrote, by key."""
        fix, shas = prs[place], Counter[str]()
        since = fix.closed_at - FIX_WINDOW
        skipped = [
            f"--ignore-rev={pr.merge_sha}" for pr in formatting if since <= pr.closed_at <= fix.closed_at
        ]
        for path, lines in summaries[place].suspect_lines.items():
            with suppress(GitError):  # a file name that is not UTF-8
                start = int(since.timestamp()) - 1
                shas += blame(clone, fix.base_sha, path, lines, start, "--first-parent", *skipped)
        return Counter(commits[sha].key for sha in shas.elements() if sha in commits)

    places = [place for place, summary in enumerate(summaries) if summary.suspect_lines]
    written = defaultdict(Counter, zip(places, work.each("blaming fixes", writers, places), strict=True))
    merged_at = {pr.key: pr.closed_at for pr in prs}
    found: dict[str, ClosedPull] = {}
    removed_by: dict[tuple[str, str], str] = {}
    for place, (fix, summary) in enumerate(zip(prs, summaries, strict=True)):
        removed = Counter(removed_by[line] for line in summary.restored if line in removed_by)
        total = sum(map(len, summary.suspect_lines.values())) + removed.total()
        for key, lines in (written[place] + removed).items():
            if fix.closed_at - merged_at[key] <= FIX_WINDOW and (summary.focused or 3 * lines >= total):
                found.setdefault(key, fix)
        removed_by |= dict.fromkeys(summary.removed, fix.key)
    return found


def _summaries(clone: Clone, prs: Sequence[ClosedPull]) -> list[_Summary]:
    diffs = code_patches(clone, [(pr.base_sha, pr.merge_sha) for pr in prs])
    fixes = [
        patches if patches and says_fix(pr.title) and not _is_sweep(patches) else []
        for pr, patches in zip(prs, diffs, strict=True)
    ]
    blobs = read_blobs(clone.git, (b for patches in fixes for p in patches for b in (p.old_blob, p.new_blob)))
    summaries = []
    for diff, fixed in zip(diffs, fixes, strict=True):
        patches = diff or []
        only_formats = _only_formats(patches)
        removed = set() if only_formats else _lines(patches, "-") - _lines(patches, "+")
        summaries.append(_Summary(removed, only_formats, unreadable=diff is None))
        _add_suspects(summaries[-1], fixed, blobs)
    return summaries


def _add_suspects(summary: _Summary, fix: Sequence[Patch], blobs: Mapping[str, bytes]) -> None:
    rewritten: dict[str, set[int]] = defaultdict(set)
    neighbours: dict[str, set[int]] = defaultdict(set)
    for patch in fix:
        runs = list(replacements(patch.hunks))
        near = {number for run in runs for number in (*run.removed, *run.neighbours)}
        old = _code_lines(patch.path, blobs.get(patch.old_blob, b""), near)
        new = _code_lines(patch.path, blobs.get(patch.new_blob, b""), {n for run in runs for n in run.added})
        for run in runs:
            if not _is_layout(run, old, new):
                rewritten[patch.path] |= run.removed.keys() & old.keys()
                neighbours[patch.path] |= set(run.neighbours) & old.keys()
                summary.restored |= {(patch.path, run.added[n].strip()) for n in run.added if n in new}
    summary.restored -= _lines(fix, "-")  # those were only moved
    summary.focused = _size(fix) <= FOCUSED_FIX_LINES
    # A neighbour is weak evidence, so it counts only when the fix has no line of its own to blame.
    suspects = neighbours if summary.focused and not any(rewritten.values()) else rewritten
    summary.suspect_lines = {path: lines for path, lines in suspects.items() if lines}


def _lines(patches: Sequence[Patch], sign: str) -> set[tuple[str, str]]:
    return {(patch.path, text) for patch in patches for text in recognisable_lines(patch.hunks, sign)}


def _size(patches: Sequence[Patch]) -> int:
    return sum(line[0] != " " for patch in patches for hunk in patch.hunks for line in hunk.lines)


def _is_sweep(patches: Sequence[Patch]) -> bool:
    return len(patches) > MAX_FIX_FILES or _size(patches) > MAX_FIX_LINES


def _only_formats(patches: Sequence[Patch]) -> bool:
    """Whether nine files in ten keep their text apart from layout, as after a run of a formatter."""

    def text(patch: Patch, without: str) -> str:
        kept = "".join(line[1:] for hunk in patch.hunks for line in hunk.lines if line[0] != without)
        # In a sweep, brackets that come or go are a formatter's. In a small change they can be the point.
        return _LAYOUT.sub("", re.sub("[()]", "", kept) if len(patches) > MAX_FIX_FILES else kept)

    spare = len(patches) // 10
    for patch in patches:
        if (spare := spare - (text(patch, "+") != text(patch, "-"))) < 0:
            return False
    return bool(patches)


def _is_layout(run: Replacement, old: dict[int, str], new: dict[int, str]) -> bool:
    before, after = "".join(old.get(n, "") for n in run.removed), "".join(new.get(n, "") for n in run.added)
    return _LAYOUT.sub("", before) == _LAYOUT.sub("", after)


def _code_lines(path: str, source: bytes, wanted: set[int]) -> dict[int, str]:
    """Those of the wanted lines that do something, without comments. Imports and lone brackets do not."""
    text = decode(source)
    lexed = language.code(text) if (language := language_of(path)) else text
    if language is PYTHON:
        lexed = _DOCSTRING.sub(lambda found: found[0].replace('"', " "), lexed)
    elif language is GO:
        lexed = _GO_IMPORTS.sub(lambda found: " " * len(found[0]), lexed)
    lines, start = {}, 0
    for number, line in enumerate(text.split("\n"), 1):
        if number in wanted:
            code = line[: len(lexed[start : start + len(line)].rstrip())]
            if re.search(r"\w", code) and not _IMPORT.match(code):
                lines[number] = code
        start += len(line) + 1
    return lines
