"""Finds benchmark cases in a history: each reverted fix, paired with a similar commit that needed none."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from itertools import cycle, groupby, islice, zip_longest

from prgate.bench.cases import Case, Label, LineRange, Split
from prgate.bench.history import SIX_MONTHS, History, LoggedCommit
from prgate.bench.source import code_lines, logic
from prgate.domain.diff import diff_hunks

MAX_FILES = 3
MAX_LINES = 60
# Any first few pairs of a repository are split 60/40, so no case changes sides when the limit does.
_SPLITS: tuple[Split, ...] = ("dev", "holdout", "dev", "holdout", "dev")
_YEAR = 365 * 24 * 3600


def build_cases(histories: Sequence[History], limit: int) -> list[Case]:
    """The repositories take turns, from their recent fixes back. Fewer than `limit` if they run out."""
    rounds = zip_longest(*(_Miner(history).pairs() for history in histories), fillvalue=())
    cases = islice((case for pairs in rounds for pair in pairs for case in pair), limit)
    return sorted(cases, key=lambda case: (case.repo, case.id))


class _Miner:
    def __init__(self, history: History) -> None:
        self._history = history
        small = [
            commit
            for commit in history.commits
            if len(commit.sources) <= MAX_FILES
            and all(commit.statuses[path] == "M" for path in commit.sources)
            and (commit.is_fix or not commit.may_be_fix)
        ]
        self._sizes = history.sizes(small)
        small = [commit for commit in small if 0 < sum(self._sizes.get(commit.sha, ())) <= MAX_LINES]
        self._fixes = [commit for commit in small if commit.is_fix]
        # The newest fixes go last: no commit of their age is known to be clean, and style shows age.
        self._fixes.sort(key=lambda commit: commit.time + SIX_MONTHS > history.end)
        self._others = [commit for commit in small if not commit.is_fix]
        self._rewritten: set[str] = set()
        self._seen: set[frozenset[str]] = set()

    def pairs(self) -> Iterator[tuple[Case, ...]]:
        splits = cycle(_SPLITS)
        for fix in self._fixes:
            if not self._others:
                return
            versions = self._versions(fix)
            if versions and (spans := _bug_lines(*versions)) and (other := self._partner(fix)):
                split = next(splits)
                yield self._case(fix, "buggy", split, spans), self._case(other, "clean", split, ())

    def _partner(self, fix: LoggedCommit) -> LoggedCommit | None:
        """The clean commit that is nearest to the reverted fix in size, shape, number of files and age."""
        undone, restored = self._sizes[fix.sha]
        size = undone + restored

        def distance(other: LoggedCommit) -> float:
            added, removed = self._sizes[other.sha]
            # Most fixes add lines, so a diff that shrinks a file would give the buggy label away.
            shape = abs(removed / (added + removed) - undone / size)
            shape += 3 * ((removed > added) != (undone > restored))
            shape += 2 * ((len(other.sources) > 1) != (len(fix.sources) > 1))
            age = abs(other.time - fix.time) / _YEAR
            # Many fixes do not say so, so prefer commits that state another aim and were not rewritten.
            doubt = 1.5 * (not other.states_another_aim) + 6 * (other.sha in self._rewritten)
            return 3 * abs(math.log((added + removed + 2) / (size + 2))) + shape + age / 3 + doubt

        history = self._history
        while other := min(self._others, key=distance, default=None):
            if other.sha not in self._rewritten and history.was_rewritten(other):
                self._rewritten.add(other.sha)
                continue
            self._others.remove(other)
            if not history.logs_a_fix(other) and history.stood_six_months(other) and self._versions(other):
                return other
        return None

    def _versions(self, commit: LoggedCommit) -> tuple[dict[str, bytes], dict[str, bytes]] | None:
        """Its files after and before, unless it changes no logic, or repeats a commit already taken."""
        clone = self._history.clone
        after, before = (dict(clone.tree(sha).read(commit.sources)) for sha in (commit.sha, commit.parent))
        if not after.keys() == before.keys() == set(commit.sources):
            return None
        logics = [(logic(path, after[path]), logic(path, before[path])) for path in after]
        if any(None in pair for pair in logics) or all(new == old for new, old in logics):
            return None
        # A backport, or a revert, would put one diff in both splits or under both labels.
        hunks = (hunk for path in after for hunk in diff_hunks(before[path], after[path]))
        edit = frozenset(line[1:].strip() for hunk in hunks for line in hunk.lines if line[0] != " ")
        if edit in self._seen:
            return None
        self._seen.add(edit)
        return after, before

    def _case(self, commit: LoggedCommit, label: Label, split: Split, spans: tuple[LineRange, ...]) -> Case:
        base, head = (commit.sha, commit.parent) if label == "buggy" else (commit.parent, commit.sha)
        return Case(
            id=hashlib.sha256(f"{base}..{head}".encode()).hexdigest()[:12],
            repo=self._history.clone.name,
            label=label,
            split=split,
            base=base,
            head=head,
            paths=commit.sources,
            changed_lines=sum(self._sizes[commit.sha]),
            bug_lines=spans,
        )


def _bug_lines(fixed: dict[str, bytes], buggy: dict[str, bytes]) -> tuple[LineRange, ...]:
    """The code that the fix replaced or, where it only added some, the lines on both sides of the gap."""
    spans = []
    for path in sorted(buggy):
        old_code, new_code = code_lines(path, fixed[path]), code_lines(path, buggy[path])
        length = len(buggy[path].splitlines())
        for hunk in diff_hunks(fixed[path], buggy[path]):
            for unchanged, run in groupby(hunk.numbered(), key=lambda row: row[0] == " "):
                rows = [] if unchanged else list(run)
                if lines := [new for sign, _, new, _ in rows if sign == "+" and new in new_code]:
                    spans.append(LineRange(path=path, start=lines[0], end=lines[-1]))
                elif gaps := [new for sign, old, new, _ in rows if sign == "-" and old in old_code]:
                    spans.append(
                        LineRange(path=path, start=max(1, gaps[0] - 1), end=max(1, min(length, gaps[0])))
                    )
    return tuple(spans)
