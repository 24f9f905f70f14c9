"""Spreads out the judgments that one change to an organisation's config asks for.

GitHub allows an installation 5,000 requests an hour, of which 500 may create content. A judgment takes about
seven requests and creates one check run, so 300 an hour leave room for the pull requests that people push.
https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api
"""

from typing import NamedTuple

from prgate.aws.queue import Queue
from prgate.aws.store import RepoStore, Store
from prgate.github import Repo
from prgate.github.checks import PASSING
from prgate.github.pulls import open_pulls
from prgate.lifecycle.jobs import OrgConfigApplies, PullChanged

WINDOW_SECONDS = 300  # the sweeper's period


class _Room(NamedTuple):
    """A pull request may take a place in a window while fewer than this many are taken."""

    present: int
    later: int


# Part of each window is kept for checks that pass, since only those could let a merge through.
FOR_A_PASS, FOR_THE_REST = _Room(50, 25), _Room(30, 10)


def judge_again(job: OrgConfigApplies, repo: Repo, store: RepoStore, queue: Queue, now: float) -> None:
    """Enqueues the pull requests that fit in this window, and leaves reminders for the others."""
    stack, present = Store(store.table), int(now // WINDOW_SECONDS)
    states = {pull.number: store.state(pull.number) for pull in open_pulls(repo)}
    # One that prgate has never looked at has no result to replace.
    passes = {
        number: any(
            claim.number == number and claim.report and claim.report.result in PASSING
            for claim in store.claims(state.place.sha)
        )
        for number, state in states.items()
        if state.place
    }
    for room, passing in ((FOR_A_PASS, True), (FOR_THE_REST, False)):
        window = present
        for number in (number for number in passes if passes[number] == passing):
            again = PullChanged(**job.origin, delivery=job.delivery, number=number)
            key = f"org#{again.group}"  # apart from its ordinary reminder, which this must not put off
            if waiting := stack.reminder(key):
                stack.remind(key, again, waiting.due)  # rewritten, in case the sweeper is about to delete it
                continue
            while not stack.take_place(job.owner, window, room.present if window == present else room.later):
                window += 1
            if window == present:
                queue.send(again)
            else:
                stack.remind(key, again, window * WINDOW_SECONDS)
