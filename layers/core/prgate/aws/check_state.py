"""Tracks which checks a pull request has a claim on: that of its head, and those of its merge groups."""

from dataclasses import asdict, replace
from typing import Any

from prgate.aws.check_publisher import CheckPublisher
from prgate.aws.items import PullState
from prgate.aws.job_context import JobContext
from prgate.domain.errors import GitHubError
from prgate.github.checks import check_name
from prgate.github.merge_queue import MergeGroup, pulls_in_group
from prgate.github.pulls import Pull
from prgate.lifecycle import check_reports
from prgate.lifecycle.fingerprint import place_of
from prgate.lifecycle.items import CheckClaim, CheckPlace, CheckReport
from prgate.lifecycle.jobs import GroupMember, GroupQueued

# Later than a job's last attempt. An early reminder does no harm, since it waits behind that job.
UNFINISHED_SECONDS = 20 * 60
REMEMBERED_HEADS = 20
REMEMBERED_GROUPS = 100  # the most that a merge queue builds at once


class CheckState:
    """A place is saved before it is claimed, and removed after it is released, so a crash loses no claim."""

    def __init__(self, context: JobContext, pull: Pull, state: PullState) -> None:
        self._context = context
        self._pull = pull
        self.state = self._saved = state
        self._started = context.clock()
        self._answered = state.groups if state.phase == "settled" else ()
        self.place = place_of(pull)
        self.checks = CheckPublisher(context.store, context.repo, context.app_id, pull.number, pull.html_url)

    def update(self, **changes: Any) -> None:
        """Changes the state in memory. The next `save` stores it."""
        self.state = self.state.model_copy(update=changes)

    def save(self, **changes: Any) -> None:
        if (state := self.state.model_copy(update=changes)) != self._saved:
            self._context.store.put_state(self._pull.number, state)
        self.state = self._saved = state

    def recheck_until(self, time: float) -> None:
        self.save(recheck_until=max(time, self.state.recheck_until))

    def remind(self, due: float | None) -> None:
        """Sets the pull request's one reminder: for `due`, or for the next sweep if a recheck is owed."""
        self._context.remind(self._context.clock() if self._started < self.state.recheck_until else due)

    @property
    def has_moved(self) -> bool:
        """Whether the head or the base differs from the stored one. The check's name alone does not count."""
        old = self.state.place
        return old is not None and (old.sha, old.base_ref) != (self.place.sha, self.place.base_ref)

    def watch(self) -> None:
        """Have the sweeper end the check, should this job never do so."""
        self._context.remind(self._context.clock() + UNFINISHED_SECONDS, deaths=1)

    def leave(self) -> None:
        """Releases the claims on the previous head and its merge groups."""
        if (old := self.state.place) is None:
            return
        for group in self.state.groups:
            self._show_if_possible(group, self._for_group(None))
        if old != self.place and not self.has_moved:
            # The old name now stands for another base branch, for which this result must not count.
            self._show_if_possible(old, check_reports.RENAMED)
        if self.state.phase == "settled" and len(self.checks.claims(old)) == 1:
            self.checks.claim(old, None)
        # Asked again, since another pull request may have come to the commit in between.
        if self.state.phase != "settled" or len(self.checks.claims(old)) > 1:
            self._show_if_possible(old, None)
        if self.has_moved:
            self.update(merge_base="", base_tip="")
        self.save(place=None, groups=())

    def enter(self) -> CheckReport:
        """Claims the head. Do so before reading other checks, so that a later check's job finds it."""
        if self.state.place != self.place:
            heads = (*(sha for sha in self.state.heads if sha != self.place.sha), self.place.sha)
            self.save(place=self.place, heads=heads[-REMEMBERED_HEADS:], phase=self._unsettled())
        if (own := self.checks.own(self.place)) is None:
            self.watch()
            self.checks.claim(self.place, check_reports.PENDING)
        return own or check_reports.PENDING

    def join_group(self, job: GroupMember) -> None:
        """Claims a merge group's commit, which all of the group's pull requests share."""
        name = check_name(job.branch, self._pull.default_branch)
        group = CheckPlace(sha=job.sha, base_ref=job.branch, check=name)
        if group in self.state.groups:
            return
        if isinstance(job, GroupQueued) and not self._enqueue_members(job, group):
            self.checks.show(group, check_reports.UNREAD_GROUP)
        elif not self._pull.is_open or group.base_ref != self.place.base_ref:
            self.checks.show(group, self._for_group(None))
        else:
            self.save(groups=(*self.state.groups, group), phase=self._unsettled())
            self.watch()

    def show(self, report: CheckReport) -> None:
        self.checks.show(self.place, report)
        answer = self._for_group(report)
        for group in self.state.groups:
            # In a long queue, every group behind this pull request brings a job for it.
            if group not in self._answered or self.checks.own(group) != answer:
                self.checks.show(group, answer)

    def settle(self) -> None:
        self.save(phase="settled", groups=self.state.groups[-REMEMBERED_GROUPS:])

    def _unsettled(self) -> str:
        return "waiting" if self.state.phase in ("judging", "waiting") else "publishing"

    def _for_group(self, report: CheckReport | None) -> CheckReport:
        if report is None:
            return check_reports.MERGED if self._pull.merged_at else check_reports.OUT_OF_GROUP
        return check_reports.for_merge_group(report)

    def _enqueue_members(self, job: GroupQueued, group: CheckPlace) -> bool:
        """Stores a pending claim for each of the group's pull requests, and enqueues a job for the others."""
        context = self._context
        described = MergeGroup(head_sha=job.sha, head_ref=job.text, base_sha=job.before, base_ref=job.branch)
        try:
            members = pulls_in_group(context.repo, described)
        except GitHubError:
            if context.last_error is None:
                raise
            return False
        for number in members:
            claim = CheckClaim(number=number, place=group, report=check_reports.PENDING)
            context.store.put_claim(claim, only_new=True)
        for number in members:
            if number != job.number:
                context.queue.send(GroupMember(**asdict(replace(job, number=number, deaths=0))))
        return True

    def _show_if_possible(self, place: CheckPlace, report: CheckReport | None) -> None:
        try:
            self.checks.show(place, report)
        except GitHubError as error:
            if error.transient:  # otherwise the commit is gone, and must not hold up the new one
                raise
