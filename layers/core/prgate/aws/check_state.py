"""Where a pull request stands: on its head, and on the commits of the merge groups that hold it."""

from dataclasses import replace
from typing import Any

from prgate.aws.check_publisher import CheckPublisher
from prgate.aws.items import PullState
from prgate.aws.job_context import JobContext
from prgate.domain.errors import GitHubError
from prgate.github.checks import check_name
from prgate.github.merge_queue import MergeGroup, pulls_in_group
from prgate.github.pulls import Pull
from prgate.lifecycle import check_content
from prgate.lifecycle.items import CheckClaim, CheckContent, CheckTarget

# Past the last of a job's own attempts, and harmless if it comes early, since it waits behind that job.
UNFINISHED_SECONDS = 20 * 60
REMEMBERED_HEADS = 20
REMEMBERED_GROUPS = 100  # the most that a merge queue builds at once


class CheckState:
    """A place is in the state before it is claimed, and leaves the state only after it is given up."""

    def __init__(self, context: JobContext, pull: Pull, state: PullState) -> None:
        self._context = context
        self._pull = pull
        self.state = state
        self._answered = state.groups if state.phase == "settled" else ()
        self.place = self._place(pull.head.sha, pull.base_branch)
        self.checks = CheckPublisher(context.store, context.repo, context.app_id, pull.number, pull.html_url)

    def save(self, **changes: Any) -> None:
        if (state := self.state.model_copy(update=changes)) != self.state:
            self._context.store.put_state(self._context.job.repo, self._pull.number, state)
            self.state = state

    def watch(self) -> None:
        """Have the sweeper end the check, should this job never do so."""
        context = self._context
        due = context.clock() + UNFINISHED_SECONDS
        context.store.remind(context.job.group, context.follow_up(deaths=1), due)

    def leave(self) -> None:
        if (old := self.state.place) is None:
            return
        for group in self.state.groups:
            self._show_if_possible(group, self._for_group(None))
        if self.state.phase == "settled" and len(self.checks.claims(old)) == 1:
            self.checks.claim(old, None)
        # Asked again, since another pull request may have come to the commit in between.
        if self.state.phase != "settled" or len(self.checks.claims(old)) > 1:
            self._show_if_possible(old, None)
        self.save(place=None, groups=())

    def enter(self) -> CheckContent:
        """Claim the head before its other checks are read, so that one that ends later finds this claim."""
        if self.state.place != self.place:
            heads = (*(sha for sha in self.state.heads if sha != self.place.sha), self.place.sha)
            self.save(place=self.place, heads=heads[-REMEMBERED_HEADS:], phase=self._unsettled())
        if (own := self.checks.own(self.place)) is None:
            self.watch()
            self.checks.claim(self.place, check_content.PENDING)
        return own or check_content.PENDING

    def join_group(self) -> None:
        """A group's commit is one more commit that pull requests share, so the worst of them counts."""
        job = self._context.job
        group = self._place(job.sha, job.branch)
        if group in self.state.groups:
            return
        if job.kind == "merge_group" and not self._call_members(group):
            self.checks.show(group, check_content.UNREAD_GROUP)
        elif not self._pull.is_open or group.base_ref != self.place.base_ref:
            self.checks.show(group, self._for_group(None))
        else:
            self.save(groups=(*self.state.groups, group), phase=self._unsettled())
            self.watch()

    def show(self, report: CheckContent) -> None:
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

    def _place(self, sha: str, base_ref: str) -> CheckTarget:
        return CheckTarget(sha=sha, base_ref=base_ref, check=check_name(base_ref, self._pull.default_branch))

    def _for_group(self, report: CheckContent | None) -> CheckContent:
        if report is None:
            return check_content.MERGED if self._pull.merged_at else check_content.OUT_OF_GROUP
        return report.model_copy(update={"annotations": ()})  # the lines are elsewhere in that commit

    def _call_members(self, group: CheckTarget) -> bool:
        """Hold the check open for each of the group's pull requests, then ask those ahead to answer."""
        context, job = self._context, self._context.job
        described = MergeGroup(head_sha=job.sha, head_ref=job.text, base_sha=job.before, base_ref=job.branch)
        try:
            members = pulls_in_group(context.repo, described)
        except GitHubError:
            if context.last_error is None:
                raise
            return False
        for number in members:
            claim = CheckClaim(number=number, place=group, report=check_content.PENDING)
            context.store.put_claim(job.repo, claim, only_new=True)
        for number in members:
            if number != job.number:
                context.queue.send(replace(job, kind="group_member", number=number, deaths=0))
        return True

    def _show_if_possible(self, place: CheckTarget, report: CheckContent | None) -> None:
        try:
            self.checks.show(place, report)
        except GitHubError as error:
            if error.transient:  # otherwise the commit is gone, and must not hold up the new one
                raise
