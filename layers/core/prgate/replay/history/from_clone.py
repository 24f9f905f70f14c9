"""A clone's pull requests: the merge and squash commits of its main line."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from prgate.domain.change import Change
from prgate.domain.config import CONFIG_PATH
from prgate.domain.diff import decode
from prgate.domain.errors import InputError
from prgate.git import Clone
from prgate.masking import mask
from prgate.replay.history.labels import FIX_WINDOW, ClosedPull
from prgate.replay.history.later_fixes import first_fixes
from prgate.replay.history.reverts import Landing, find_reverts
from prgate.replay.parallel import Workers, spread

_MAIN = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "HEAD")
_MAX_MESSAGES = 50
_AT_ONCE = timedelta(seconds=2)
DEFAULT_PULLS = 2000
# How GitHub, Azure DevOps, Bitbucket and GitLab write a pull request's number.
_MERGED = re.compile(r"Merge pull request #(\d{1,9})\b|Merged in \S+ \(pull request #(\d{1,9})\)")
_TITLED = re.compile(r"^Merged PR (\d{1,9}): | ?\((?:pull request )?#(\d{1,9})\)$")
_REQUEST = re.compile(r"^See merge request \S*!(\d{1,9})$", re.MULTILINE)
# What merge tools add to a message once the review is over.
_AFTERWARDS = re.compile(
    r"^[ \t*]*(?:(?:reviewed|approved|acked|tested|merged|accepted)[ -](?:by|on)|reviewers?|pr-url"
    r"|pull request resolved|lgtm|commit-queue|r)[:=].*\n?|^See merge request .*\n?",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class _Commit:
    sha: str
    parents: list[str]
    at: datetime
    authored_at: datetime
    author: str
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()

    @property
    def body(self) -> str:
        return self.message.partition("\n")[2].strip()


class CloneHistory:
    def __init__(self, clone: Clone, branch: str | None = None) -> None:
        self.clone = clone
        self.repo = clone.name
        self.branch = branch or _main_branch(clone)
        self.tip = clone.resolve(self.branch)
        self.notes: list[str] = []
        if clone.git("rev-parse", "--is-shallow-repository").strip() == b"true":
            self.notes.append("The clone is shallow: `git fetch --unshallow` would give more history.")

    def prs(self, since: datetime | None, most: int | None) -> list[ClosedPull]:
        """Oldest first."""
        groups = self._commit_groups()
        landings = [_landing(commits) for commits in groups]
        reverts = find_reverts(landings, self.repo)
        places = [
            place
            for place, (commit, *_) in enumerate(groups)
            if commit.parents
            and (landings[place].number or (commit.parents[1:] and not self._only_syncs(commit)))
            and (since is None or commit.at >= since)
        ]
        return [self._pr(groups[p], landings[p], reverts.get(p)) for p in places[-(most or 0) :]]

    def prs_with_fixes(self, since: datetime | None, most: int | None, work: Workers) -> list[ClosedPull]:
        """Everything that landed on the main line at least 90 days before its tip, with its first fix."""
        groups = self._commit_groups()
        landings = [_landing(commits) for commits in groups]
        reverts = find_reverts(landings, self.repo)
        units = [
            places
            for places in _rebased_together(groups, landings)
            if groups[places[0]][0].parents and not self._only_syncs(groups[places[0]][0])
        ]
        last_day = groups[-1][0].at - FIX_WINDOW
        dates = [groups[places[-1]][0].at for places in units]
        chosen = _choose([n for n, at in enumerate(dates) if at <= last_day], dates, since, most)
        if recent := sum(at > last_day for at in dates):
            self.notes.append(
                f"Left out, since their {FIX_WINDOW.days} days for a fix are not over: {recent:,}."
            )
        prs: dict[int, ClosedPull] = {}
        commits: dict[str, ClosedPull] = {}
        for n in range(chosen[0], len(units)) if chosen else ():
            first, last = units[n][0], groups[units[n][-1]][0]
            undone = [reverts[place] for place in units[n] if place in reverts]
            whole = 2 * len(undone) >= len(units[n])
            pr = self._pr(groups[first], landings[first], undone[0] if whole else None)
            if units[n][1:]:
                pr = pr.model_copy(update={"head_sha": last.sha, "merge_sha": last.sha, "closed_at": last.at})
            prs[n] = pr
            commits |= {groups[place][0].sha: pr for place in units[n]}
        fixes = first_fixes(self.clone, list(prs.values()), commits, work)
        return [_with_fix(prs[n], fixes.get(prs[n].key)) for n in chosen]

    def config(self) -> bytes | None:
        return self.clone.tree(self.tip).read([CONFIG_PATH]).get(CONFIG_PATH)

    def change(self, pr: ClosedPull) -> Change:
        tip, head = pr.base_sha, pr.head_sha
        base = tip if head == pr.merge_sha else self.clone.merge_base(tip, tip, head, head)
        change = self.clone.change_between(tip, base, head, pr.base_ref, pr.title, pr.description)
        return replace(change, subject=change.subject.model_copy(update={"number": pr.number}))

    def _commit_groups(self) -> list[list[_Commit]]:
        """Each commit of the main line, oldest first, followed by those that its merge brought in."""
        log = decode(self.clone.git("rev-list", "--format=%x00%H %P%n%ct %at%n%an%n%B%x00", self.tip))
        waiting = {}
        for entry in log.split("\0")[1::2]:
            shas, seconds, author, message = entry.split("\n", 3)
            sha, *parents = shas.split()
            at, authored = (datetime.fromtimestamp(min(int(s or 0), 2**33), UTC) for s in seconds.split(" "))
            waiting[sha] = _Commit(sha, parents, at, authored, author, message.replace("\r\n", "\n").strip())
        line = [waiting.pop(self.tip)]
        while line[-1].parents:
            line.append(waiting.pop(line[-1].parents[0]))
        groups = []
        for commit in reversed(line):
            commits = [commit]
            for known in commits:  # it grows as the branch is walked
                commits += [waiting.pop(sha) for sha in known.parents if sha in waiting]
            groups.append(commits)
        return groups

    def _only_syncs(self, commit: _Commit) -> bool:
        """A merge of the main branch itself, as `git pull` makes, proposes nothing."""
        merged = re.match(
            r"Merge (?:remote-tracking )?branch '(?:origin/|upstream/)?([^']+)'", commit.subject
        )
        return bool(merged and merged[1] in ("main", "master", self.branch.removeprefix("origin/")))

    def _pr(self, commits: list[_Commit], landing: Landing, revert: Landing | None) -> ClosedPull:
        commit, *branch = commits
        title, description = _text(commits)
        author = (branch[0] if branch else commit).author
        return ClosedPull(
            repo=self.repo,
            source="clone",
            number=landing.number,
            title=mask(title),
            description=mask(description),
            author=author,
            bot=author.endswith("[bot]"),
            base_ref=self.branch.removeprefix("origin/"),
            base_sha=commit.parents[0],
            # The branch as it was proposed, without what the merge itself resolved.
            head_sha=commit.parents[1] if len(commit.parents) == 2 else commit.sha,
            merge_sha=commit.sha,
            closed_at=commit.at,
            merged=True,
            reverted_at=revert.at if revert else None,
            reverted_by=revert.name if revert else "",
        )


def _rebased_together(groups: Sequence[list[_Commit]], landings: Sequence[Landing]) -> list[list[int]]:
    """The places on the main line, by pull request. A rebase commits one author's older work all at once."""

    def was_rebased(place: int) -> bool:
        commit = groups[place][0]
        plain = len(commit.parents) == 1 and not landings[place].number
        return plain and commit.at - commit.authored_at > _AT_ONCE

    units: list[list[int]] = []
    for place, (commit, *_) in enumerate(groups):
        previous = groups[place - 1][0]
        together = commit.author == previous.author and abs(commit.at - previous.at) <= _AT_ONCE
        if place and together and was_rebased(place) and was_rebased(place - 1):
            units[-1].append(place)
        else:
            units.append([place])
    return units


def _choose(
    places: list[int], dates: Sequence[datetime], since: datetime | None, most: int | None
) -> Sequence[int]:
    """The newest. Without `since`, a busy repository's are spread over a year, so that they can be split."""
    if since:
        return [place for place in places if dates[place] >= since][-(most or 0) :]
    most = most or DEFAULT_PULLS
    year = [place for place in places if dates[places[-1]] - dates[place] <= timedelta(days=365)]
    return spread(year, most) if len(year) > most else places[-most:]


def _with_fix(pr: ClosedPull, fix: ClosedPull | None) -> ClosedPull:
    return (
        pr.model_copy(update={"fixed_at": fix.closed_at, "fixed_by": f"{fix.name} {fix.title}"})
        if fix
        else pr
    )


def _main_branch(clone: Clone) -> str:
    """The default branch by its own name. Of a local branch and its remote, the one that is ahead."""
    for name in _MAIN:
        with suppress(InputError):
            clone.resolve(name)
            name = decode(clone.git("rev-parse", "--abbrev-ref", name)).strip()
            with suppress(InputError):
                clone.git("merge-base", "--is-ancestor", name, name.removeprefix("origin/"))
                return name.removeprefix("origin/")
            return name
    raise InputError(f"{clone.path} has no commits")


def _landing(commits: list[_Commit]) -> Landing:
    commit = commits[0]
    subject = commit.subject[:1000]
    named = _MERGED.match(subject) or _TITLED.search(subject) or _REQUEST.search(commit.message)
    number = int(named[named.lastindex or 1]) if named else None
    messages = [each.message for each in commits]
    if _MERGED.match(subject):
        messages.append(commit.body)  # the pull request's own title
    own = [each for each in commits[1:] if len(each.parents) < 2]
    # A branch's own reverts are left out: reverting one of those restores the branch's work.
    parts = [each.sha for each in own if not each.subject.startswith("Revert ")] or [each.sha for each in own]
    name = f"#{number}" if number else commit.sha[:10]
    return Landing(name, commit.at, number, _title(commits), [commit.sha], messages, parts)


def _proposed(commits: list[_Commit]) -> list[_Commit]:
    """The author's own commits, oldest first."""
    return [commit for commit in reversed(commits[1:]) if len(commit.parents) < 2][:_MAX_MESSAGES]


def _has_pull_text(commit: _Commit) -> bool:
    """Whether its message is the pull request's title and description."""
    return len(commit.parents) < 2 or bool(
        _TITLED.search(commit.subject[:1000]) and not _MERGED.match(commit.subject)
    )


def _title(commits: list[_Commit]) -> str:
    commit = commits[0]
    if _has_pull_text(commit):
        return _TITLED.sub("", commit.subject)
    title = _AFTERWARDS.sub("", commit.body).strip().partition("\n")[0]
    if title and (_MERGED.match(commit.subject) or _REQUEST.search(commit.body)):
        return title
    return next((each.subject for each in _proposed(commits)), commit.subject)


def _text(commits: list[_Commit]) -> tuple[str, str]:
    """A title and a description. Of what the merger typed, only the title is taken."""
    title = _title(commits)
    if _has_pull_text(commits[0]) and (commits[0].body or not commits[1:]):
        description = commits[0].body
    else:
        description = "\n\n".join(each.message for each in _proposed(commits))
        first, _, rest = description.partition("\n")
        description = rest if first.strip() == title else description
    return title, _AFTERWARDS.sub("", description).strip()
